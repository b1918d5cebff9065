// The engine without Node. CI runs it under the sanitizers, which are half of what it checks.
#include <gtest/gtest.h>

#include <cstring>
#include <future>
#include <limits>
#include <numeric>

#include "core/backend.h"
#include "core/batch.h"
#include "core/frame_pool.h"
#include "core/thread_pool.h"
#include "core/worker.h"
#include "cpu/convolution.h"
#include "cpu/cpu_device.h"
#include "cpu/features.h"
#include "cpu/max_pool.h"
#include "cpu/quantise.h"
#include "cpu/staged.h"
#include "test/crop_cases.h"

namespace kestrel {
namespace {

using Values = Batch::Values;

Values fastCrop(const CropCases::Case& crop) {
  CpuDevice device(std::make_shared<ThreadPool>(2));
  Values patch(crop.patchLength(), kUntouched);
  device.crop(crop.imageOn(device), crop.sampling, patch.data());
  return patch;
}

// As the CUDA kernel computes it, and from bytes with no slack after them.
Values pixelByPixel(const CropCases::Case& crop) {
  Values patch(crop.patchLength(), kUntouched);
  const int side = crop.sampling.side;
  const Pixels pixels{crop.bytes.data(), crop.levels.empty() ? nullptr : crop.levels.data()};
  for (int i = 0; i < side * side; ++i) {
    samplePixel(pixels, crop.layout, crop.sampling, i % side, i / side, patch.data());
  }
  return patch;
}

TEST(Crop, TheVectorisedFormMatchesTheSharedOne) {
  CropCases cases;
  for (int i = 0; i < 400; ++i) {
    const CropCases::Case crop = cases.next();
    ASSERT_LE(largestDifference(fastCrop(crop), pixelByPixel(crop)), 0.01f) << "case " << i;
  }
}

TEST(Crop, AnyFiniteMapStaysInsideTheFrame) {
  const double extremes[] = {0, 1e-320, -1e-40, 1e-20, 1, -3e9, 1e20, 3.5e38, -1.7e308};
  std::mt19937 random(1);
  const auto pick = [&] { return extremes[random() % std::size(extremes)]; };
  CropCases cases;
  for (int i = 0; i < 1000; ++i) {
    CropCases::Case crop = cases.next();
    const double slant = i % 2;
    crop.sampling =
        planSampling(3, {pick(), slant * pick(), pick(), slant * pick(), pick(), pick()},
                     {std::abs(pick()), std::abs(pick())}, {3, 0, 0});
    ASSERT_LE(largestDifference(fastCrop(crop), pixelByPixel(crop)), 0.01f) << "case " << i;
  }
}

// Runs an operator whole and in parts, on random inputs that have values of these sizes in bytes.
// Weights that are `padded` are left at 0, as their padding must be.
void expectSameInParts(const Operator& op, const std::vector<size_t>& sizes, size_t outputSize,
                       bool padded = false) {
  std::mt19937 random(1);
  std::vector<Bytes> inputs;
  Operator::Operands operands{};
  for (size_t i = 0; i < sizes.size(); ++i) {
    Bytes& input = inputs.emplace_back(op.inputLengths()[i] * sizes[i]);
    if (!padded || i != 1) std::generate(input.begin(), input.end(), std::ref(random));
    for (size_t at = 0; sizes[i] == sizeof(float) && at < input.size(); at += sizeof(float)) {
      const float value = 1e-3f * static_cast<float>(1 + random() % 9);
      std::memcpy(&input[at], &value, sizeof value);
    }
    operands.inputs[i] = input.data();
  }
  const auto shape = op.outputShape();
  const size_t length = std::accumulate(shape.begin(), shape.end(), outputSize, std::multiplies());
  Bytes whole(length, 1), split(length, 2);
  operands.output = whole.data();
  op.run(operands, 0, 1);
  operands.output = split.data();
  const size_t parts = op.partsFor(3);
  for (size_t part = parts; part-- > 0;) op.run(operands, part, parts);
  EXPECT_EQ(whole, split);
}

// The arithmetic is tested from TypeScript, which packs the weights. This is for the sanitizers.
TEST(Operators, KeepWithinTheirOperandsAndTheirParts) {
  std::mt19937 random(1);
  const auto upTo = [&](int64_t most) { return static_cast<int64_t>(1 + random() % most); };
  for (int i = 0; i < 200; ++i) {
    SCOPED_TRACE(i);
    const int64_t height = upTo(12) + 1, width = upTo(12) + 1, size = upTo(5), dilation = upTo(2);
    const int64_t channels = i % 3 ? upTo(40) : 32 * upTo(2), padding = dilation * (size - 1) / 2;
    std::vector<int64_t> window{height, width, channels, size, upTo(2), dilation, padding};
    expectSameInParts(MaxPool(Geometry(window)), {1}, 1);
    expectSameInParts(Dequantise(Geometry(window)), {1, 4}, 4);
    expectSameInParts(QuantiseImage(Geometry({height, width, i % 3})), {4, 4}, 1);
    if (!hasAvx2()) continue;
    window.insert(window.end(), {upTo(90), upTo(255), i % 4 < 2 && hasAvx512Vnni() ? 8 : 7});
    std::vector<size_t> sizes{1, 1, 4};
    if (i % 2) sizes.push_back(1);
    expectSameInParts(Convolution(Geometry(window)), sizes, 1,
                      channels % (window.back() == 8 ? 4 : 32) != 0);
  }
}

TEST(Operators, RefuseAWindowThatIsTooLargeStillOrIncomplete) {
  EXPECT_THROW(MaxPool(Geometry({4, 4, 3, 7, 1, 1, 0})), std::invalid_argument);
  EXPECT_THROW(MaxPool(Geometry({4, 4, 3, 1, 0, 1, 0})), std::invalid_argument);
  EXPECT_THROW(MaxPool(Geometry({4, 4, 3, 1, 1, 1})), std::invalid_argument);
}

TEST(ThreadPool, RunsEachPartOnceWhetherItsHelpersSpinOrSleep) {
  ThreadPool pool(4);
  for (size_t loop = 0; loop < 3000; ++loop) {
    std::vector<int> runs(loop % 23);
    pool.run(runs.size(), [&](size_t part) { ++runs[part]; });
    ASSERT_EQ(runs, std::vector<int>(runs.size(), 1));
    if (loop % 7 == 0) pool.rest();
  }
}

TEST(ThreadPool, SharesALoopAndPassesOnAHelpersFailure) {
  ThreadPool pool(2);
  std::promise<void> helped;
  const auto job = [&](size_t part) {
    if (part == 0) return helped.get_future().wait();
    helped.set_value();
    throw std::range_error("part 1");
  };
  EXPECT_THROW(pool.run(2, job), std::range_error);
  EXPECT_NO_THROW(pool.run(2, [](size_t) {}));
}

TEST(Crop, RefusesWhatIsNotFinite) {
  EXPECT_THROW(planSampling(8, {1, 0, NAN, 0, 1, 0}, {0, 0}, {8, 0, 0}), std::invalid_argument);
  EXPECT_THROW(planSampling(8, {1, 0, 0, 0, 1, 0}, {INFINITY, 0}, {8, 0, 0}),
               std::invalid_argument);
}

TEST(Image, RefusesALayoutThatLeavesItsMemory) {
  CpuDevice device;
  CropCases cases;
  for (int i = 0; i < 100; ++i) {
    CropCases::Case crop = cases.next();
    crop.bytes.pop_back();
    EXPECT_THROW(crop.imageOn(device), std::invalid_argument);
    for (const int32_t value : {-1, std::numeric_limits<int32_t>::max()}) {
      for (const auto field :
           {&Channel::offset, &Channel::step, &Channel::width, &Channel::height}) {
        FrameLayout layout = crop.layout;
        layout.channels[i % 3].*field = value;
        EXPECT_THROW(Image(device.allocateFrame(crop.bytes.size()), layout), std::invalid_argument);
      }
    }
  }
}

TEST(Batch, RefusesSpansThatLeaveATensor) {
  const Tensor tensor = CpuDevice().allocateTensor(4);
  Batch batch;
  EXPECT_THROW(batch.write(tensor, 3, {1, 2}), std::invalid_argument);
  EXPECT_THROW(batch.read(tensor, 2, SIZE_MAX), std::invalid_argument);
  EXPECT_THROW(batch.read(tensor, SIZE_MAX, 2), std::invalid_argument);
  EXPECT_THROW(batch.copy(tensor, 0, tensor, 1, 2), std::invalid_argument);
}

TEST(Batch, KeepsItsTensorsUntilItHasRunAndNoLonger) {
  CpuDevice device;
  Tensor tensor = device.allocateTensor(2);
  const std::weak_ptr<float> memory = tensor.data;
  Batch batch;
  batch.write(tensor, 1, {7});
  batch.read(std::exchange(tensor, {}), 0, 2);
  EXPECT_EQ(batch.execute(device), (std::vector<Values>{{0, 7}}));
  EXPECT_TRUE(memory.expired());
}

// Like a GPU, it does nothing until it is made to finish.
class LazyDevice : public CpuDevice {
 public:
  void upload(float* to, const float* host, size_t length) override { defer(to, host, length); }
  void download(float* host, const float* from, size_t length) override {
    defer(host, from, length);
  }
  void finish() override {
    for (const auto& step : std::exchange(steps_, {})) step();
  }

 private:
  void defer(float* to, const float* from, size_t length) {
    steps_.emplace_back([=] { std::copy_n(from, length, to); });
  }

  std::vector<std::function<void()>> steps_;
};

class Doubler : public Program {
 public:
  Doubler() : Program({{"x", {2}, false}, {"y", {2}, true}}) {}

 private:
  struct Bound : Binding {
    std::vector<Tensor> tensors;
    void run() override {
      const float* x = tensors[0].data.get();
      if (x[0] < 0) throw std::runtime_error("negative");
      std::transform(x, x + 2, tensors[1].data.get(), [](float value) { return 2 * value; });
    }
  };

  std::shared_ptr<Binding> bindChecked(std::vector<Tensor> tensors, bool) override {
    auto bound = std::make_shared<Bound>();
    bound->tensors = std::move(tensors);
    return bound;
  }
};

TEST(Staged, RunsACpuProgramInOrderWithAnAsynchronousDevice) {
  const auto device = std::make_shared<LazyDevice>();
  const Tensor x = device->allocateTensor(2), y = device->allocateTensor(2);
  const auto binding = stageThroughHost(std::make_shared<Doubler>(), device)->bind({x, y}, true);
  Batch batch;
  for (const float first : {1.0f, 5.0f}) {
    batch.write(x, 0, {first, 3});
    batch.run(binding);
    batch.read(y, 0, 2);
  }
  EXPECT_EQ(batch.execute(*device), (std::vector<Values>{{2, 6}, {10, 6}}));
}

TEST(Batch, WaitsForTheDeviceWhenACommandFails) {
  LazyDevice device;
  const Tensor x = device.allocateTensor(2), y = device.allocateTensor(2);
  *x.data = -1;
  Batch batch;
  batch.write(y, 0, {4, 4});
  batch.run(std::make_shared<Doubler>()->bind({x, y}, false));
  EXPECT_THROW(batch.execute(device), std::runtime_error);
  EXPECT_EQ(*y.data, 4);
}

TEST(Worker, RunsJobsInOrder) {
  std::vector<int> seen, expected(1000);
  std::iota(expected.begin(), expected.end(), 0);
  std::promise<void> done;
  Worker worker("test");
  for (const int i : expected) worker.post([&seen, i] { seen.push_back(i); });
  worker.post([&] { done.set_value(); });
  done.get_future().wait();
  EXPECT_EQ(seen, expected);
}

TEST(Worker, FinishesTheRunningJobAndDropsTheRestWhenHalted) {
  std::promise<void> started, mayEnd;
  int jobsRun = 0;
  {
    Worker worker("test");
    worker.post([&] {
      started.set_value();
      mayEnd.get_future().wait();
      ++jobsRun;
    });
    worker.post([&] { ++jobsRun; });
    started.get_future().wait();
    worker.halt(std::chrono::milliseconds(1));
    mayEnd.set_value();
  }
  EXPECT_EQ(jobsRun, 1);
}

TEST(FramePool, ReusesMemoryOnlyOnceItIsFree) {
  const auto pool = std::make_shared<FramePool>(std::make_shared<CpuDevice>());
  const uint8_t bytes[] = {1, 2};
  FrameMemory first = pool->copyOf(bytes, 1);
  const uint8_t* address = first.device;
  const FrameMemory second = pool->copyOf(bytes + 1, 1);
  EXPECT_EQ(*first.host, 1);
  first = {};
  EXPECT_EQ(pool->copyOf(bytes, 1).device, address);
}

TEST(FramePool, TakesMemoryBackFromAnotherThreadAndMayEndFirst) {
  std::promise<void> done;
  int wrong = 0;
  Worker worker("test");
  auto pool = std::make_shared<FramePool>(std::make_shared<CpuDevice>());
  for (int i = 0; i < 2000; ++i) {
    const std::vector<uint8_t> bytes(1 + i % 11, static_cast<uint8_t>(i));
    worker.post([&wrong, bytes, memory = pool->copyOf(bytes.data(), bytes.size())] {
      wrong += !std::equal(bytes.begin(), bytes.end(), memory.device);
    });
  }
  pool.reset();
  worker.post([&] { done.set_value(); });
  done.get_future().wait();
  EXPECT_EQ(wrong, 0);
}

}  // namespace
}  // namespace kestrel
