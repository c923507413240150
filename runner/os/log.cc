#include "runner/os/log.h"

#include <spdlog/details/null_mutex.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

#include <memory>
#include <utility>

namespace rankwatch {
namespace {

// spdlog has one of its own only since 1.12.
class CallbackSink : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  explicit CallbackSink(LogRoute::Take take) : take_(std::move(take)) {}

 protected:
  void sink_it_(const spdlog::details::log_msg& message) override {
    take_(message.level >= spdlog::level::warn, {message.payload.data(), message.payload.size()});
  }
  void flush_() override {}

 private:
  LogRoute::Take take_;
};

}  // namespace

LogRoute::LogRoute(Take take) {
  spdlog::set_default_logger(std::make_shared<spdlog::logger>(
      "rankwatch", std::make_shared<CallbackSink>(std::move(take))));
}

void LogRoute::Silence() {
  spdlog::set_default_logger(std::make_shared<spdlog::logger>("rankwatch"));
}

}  // namespace rankwatch
