# The CPU addon. CMakeLists.txt builds the TensorRT addon from the same native/sources.json.
{
  "variables": {
    "list": "require('./native/sources.json')",
  },
  "targets": [
    {
      "target_name": "kestrel",
      "sources": [
        "<!@(node -p \"[...<(list).shared, ...<(list).addon].join(' ')\")",
        "native/cpu/cpu_backend.cc",
      ],
      "defines": ["<!@(node -p \"<(list).defines.join(' ')\")"],
      "include_dirs": ["native", "<!(node -p \"require('node-addon-api').include_dir\")"],
      # Node 24 asks for C++20, which JetPack 5's GCC 9 does not have.
      "cflags_cc!": ["-fno-exceptions", "-fno-rtti", "-std=gnu++17", "-std=gnu++20"],
      "cflags_cc": ["-std=c++17", "-fvisibility=hidden", "-fno-trapping-math", "-Wall", "-Wextra"],
      # nodelete: frames may outlive the worker thread that loaded the addon.
      "ldflags": ["-Wl,-z,nodelete", "-Wl,--exclude-libs,ALL"],
      "libraries": ["-ldl"],
    },
  ],
}
