# ESP-IDF: put this folder in components/segue.
if(ESP_PLATFORM)
    idf_component_register(SRCS segue.c INCLUDE_DIRS .)
    return()
endif()

# The Pico SDK, and any other project:
#     add_subdirectory(segue)
#     target_link_libraries(player PRIVATE segue)
cmake_minimum_required(VERSION 3.13...3.25)
project(segue LANGUAGES C)

add_library(segue STATIC segue.c)
target_include_directories(segue PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(segue PRIVATE c_std_99)
