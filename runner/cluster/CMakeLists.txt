rankwatch_layer(cluster EXCEPT link/mpi
                USES rankwatch_proto rankwatch_framework rankwatch_os rankwatch_probe rankwatch_report
                rankwatch_requirements rankwatch_run_folder rankwatch_schedule rankwatch_secret
                rankwatch_spawn rankwatch_text rankwatch_verdict rankwatch_waiver
                spdlog::spdlog ${CMAKE_DL_LIBS} fmt::fmt)

# Loaded only under a launcher, so that rankwatch itself runs where there is no MPI.
if(MPI_C_FOUND)
  add_library(rankwatch_mpi MODULE link/mpi/module.cc)
  target_link_libraries(rankwatch_mpi PRIVATE rankwatch_mpi_library)
endif()
