// Copies and fills: whether they are valid, how long they hold up the host, and their effect.
#pragma once

#include <cstdint>

#include "check/analysis/streams/position.hpp"
#include "check/device/commands.hpp"

namespace smemkit::device {

struct Device;

// Which of a pair of functions was called, such as cudaMemcpy and cudaMemcpyAsync.
enum class Form : uint8_t { kSynchronous, kAsynchronous };

// What has ended by the time a call returns.
enum class Blocking : uint8_t { kNothing, kEarlierWork, kItself };

// These fail for memory that is not valid.
void validate(Device& device, const Copy& copy);
void validate(Device& device, const Fill& fill);

// As "API synchronization behavior" in the runtime's manual has it.
Blocking blocking_of(const Device& device, const Copy& copy, Form form);
Blocking blocking_of(const Device& device, const Fill& fill, Form form);

// Takes the source now if it is ordinary host memory, which the caller is free to reuse.
void stage_source(const Device& device, Copy& copy);

void execute(Device& device, const Copy& copy, const analysis::Position& position);
void execute(Device& device, const Fill& fill, const analysis::Position& position);
void execute(Device& device, const LibraryCall& call, const analysis::Position& position);

}  // namespace smemkit::device
