gpurace_unit_test(runtime
  SOURCES BundleTest.cpp ClusterTest.cpp CollectiveTest.cpp JudgeTest.cpp MemoryModelTest.cpp
          RunTest.cpp SkipTest.cpp SpecialAccessTest.cpp TestKernel.cpp
  USES gpurace-compile gpurace-launch gpurace-normalise gpurace-reproducer)
