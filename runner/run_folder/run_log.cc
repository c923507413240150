#include "runner/run_folder/run_log.h"

#include <fcntl.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>

#include "proto/log_notice.h"
#include "runner/os/fd.h"
#include "runner/report/text/printable.h"
#include "runner/text/utf8.h"

namespace rankwatch {
namespace {

std::shared_ptr<spdlog::logger> FileLogger(const std::filesystem::path& file) {
  // Made here, since spdlog would let everybody read it.
  if (!Fd::Open(file, O_WRONLY | O_CREAT)) ThrowErrno("cannot write " + file.string());
  spdlog::file_event_handlers handlers;
  handlers.after_open = [](const std::string& /*name*/, std::FILE* stream) {
    fcntl(fileno(stream), F_SETFD, FD_CLOEXEC);
  };
  auto logger = std::make_shared<spdlog::logger>(
      "", std::make_shared<spdlog::sinks::basic_file_sink_st>(file, false, handlers));
  logger->flush_on(spdlog::level::info);
  logger->set_error_handler([](const std::string&) {});
  return logger;
}

}  // namespace

RunLog::RunLog(const std::filesystem::path& file, const Redactor& redactor)
    : redactor_(redactor),
      file_(FileLogger(file)),
      route_([this](bool is_warning, std::string_view text) {
        Add("", LogNotice(is_warning, ValidText(text)).log());
      }) {}

void RunLog::Add(std::string_view origin, const pb::LogLine& line) const {
  pb::LogLine hidden = line;
  if (!origin.empty()) hidden.set_text(ValidText(origin) + ": " + line.text());
  redactor_.HideInEvidence(hidden);
  file_->log(line.is_warning() ? spdlog::level::warn : spdlog::level::info,
             PrintableLine(hidden.text()));
}

}  // namespace rankwatch
