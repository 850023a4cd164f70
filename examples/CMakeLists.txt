cmake_minimum_required(VERSION 3.16)
project(agentcore_examples C CXX)
find_package(agentcore 0.1 REQUIRED)

add_executable(main_job_c main_job.c)
target_link_libraries(main_job_c PRIVATE agentcore::static)

add_executable(main_job_cpp main_job.cpp)
target_compile_features(main_job_cpp PRIVATE cxx_std_17)
target_link_libraries(main_job_cpp PRIVATE agentcore::agentcore)
