rankwatch_layer(exec USES rankwatch_proto rankwatch_journal rankwatch_os rankwatch_report
                rankwatch_run_folder rankwatch_spawn rankwatch_text fmt::fmt)
