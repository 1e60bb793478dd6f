# run.py loads this, so that both sides are timed on the same arrays in one process.
find_package(BLAS REQUIRED)
add_library(smemkit_cpu_bench MODULE driver.cpp)
target_include_directories(smemkit_cpu_bench SYSTEM PRIVATE ${SMEMKIT_CBLAS_INCLUDE_DIR})
target_link_libraries(smemkit_cpu_bench PRIVATE smemkit::smemkit BLAS::BLAS)
