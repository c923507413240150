rankwatch_layer(run_folder USES rankwatch_proto rankwatch_journal rankwatch_os rankwatch_report
                rankwatch_secret rankwatch_text rankwatch_verdict spdlog::spdlog fmt::fmt)
