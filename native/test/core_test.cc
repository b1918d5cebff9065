// The engine without Node. CI runs it under the sanitizers, which are half of what it checks.
#include <gtest/gtest.h>

#include <future>
#include <limits>
#include <numeric>

#include "core/batch.h"
#include "core/frame_pool.h"
#include "core/worker.h"
#include "cpu/convolution.h"
#include "cpu/cpu_device.h"
#include "cpu/features.h"
#include "cpu/staged.h"
#include "test/crop_cases.h"

namespace kestrel {
namespace {

using Values = Batch::Values;

Values fastCrop(const CropCases::Case& crop) {
  CpuDevice device;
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

// The arithmetic is tested from TypeScript, which packs the weights. This is for the sanitizers.
TEST(Convolution, KeepsWithinItsOperandsAndItsPart) {
  if (!hasAvx2()) GTEST_SKIP();
  std::mt19937 random(1);
  const auto upTo = [&](int64_t most) { return static_cast<int64_t>(1 + random() % most); };
  for (int i = 0; i < 200; ++i) {
    const int64_t size = upTo(5), dilation = upTo(2), reach = dilation * (size - 1);
    const Convolution convolution({upTo(12) + 1, upTo(12) + 1, i % 3 ? upTo(40) : 32 * upTo(2),
                                   upTo(90), size, upTo(2), dilation, reach / 2, upTo(255),
                                   i % 4 < 2 && hasAvx512Vnni() ? 8 : 7});
    const auto lengths = convolution.lengths();
    std::vector<uint8_t> input(lengths[0]), skip(lengths[3]), whole(lengths[4]), split(lengths[4]);
    std::vector<int8_t> weights(lengths[1]);
    const std::vector<float> scales(lengths[2], 1e-3f);
    std::generate(input.begin(), input.end(), std::ref(random));
    std::generate(weights.begin(), weights.end(), std::ref(random));
    Convolution::Operands operands{input.data(), weights.data(), scales.data(),
                                   i % 2 ? skip.data() : nullptr, whole.data()};
    convolution.run(operands, 0, 1);
    operands.output = split.data();
    const size_t parts = convolution.partsFor(3);
    for (size_t part = parts; part-- > 0;) convolution.run(operands, part, parts);
    ASSERT_EQ(whole, split) << "case " << i;
  }
  EXPECT_THROW(Convolution({4, 4, 3, 8, 7, 1, 1, 0, 0, 7}), std::invalid_argument);
  EXPECT_THROW(Convolution({4, 4, 3, 8, 1, 0, 1, 0, 0, 7}), std::invalid_argument);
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
