/* A C99 user of the flight recorder. Its first argument names what it does. */
#define _GNU_SOURCE  // NOLINT(readability-identifier-naming): the C library's name.
#include <errno.h>
#include <pthread.h>
#include <rankwatch/recorder.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { kMiB = 1 << 20, kBlock = 4096, kThreads = 4, kRounds = 50000 };

static void Touch(size_t bytes) {
  volatile char* memory = malloc(bytes);
  for (size_t at = 0; memory && at < bytes; at += kBlock) memory[at] = 1;
}

/* A sampler's worker, which is killed or outgrows its cgroup "during" or "after" its allocation. */
static void Serve(const char* when, const char* how) {
  const int during = strcmp(when, "during") == 0;
  const int killed = strcmp(how, "killed") == 0;
  const size_t bytes = (size_t)(during ? 512 : 16) * kMiB;
  rankwatch_mark("weights loaded");
  const rankwatch_kv_pool pool = rankwatch_kv_pool_begin("primary", bytes, 8192, 256);
  if (during && killed) raise(SIGKILL);
  Touch(bytes);
  rankwatch_kv_pool_end(pool);
  rankwatch_kv_blocks_allocate(pool, 2, 2 * kBlock);
  if (killed) raise(SIGKILL);
  Touch((size_t)512 * kMiB);
}

static void* Churn(void* shared) {
  const rankwatch_kv_pool pool = *(rankwatch_kv_pool*)shared;
  for (int round = 0; round < kRounds; ++round) {
    rankwatch_kv_blocks_allocate(pool, 2, 2 * kBlock);
    rankwatch_kv_blocks_free(pool, 1, kBlock);
    const rankwatch_kv_pool brief = rankwatch_kv_pool_begin(NULL, 1, 0, 0);
    rankwatch_kv_pool_end(brief);
    rankwatch_kv_pool_free(brief);
    rankwatch_kv_pool_free(brief);
  }
  return NULL;
}

/* Wraps every log many times, from several threads, and lets a child use its handles. */
static void Wrap(void) {
  const rankwatch_kv_pool profile = rankwatch_kv_pool_begin("profile", 900 * kMiB, 0, 0);
  rankwatch_kv_pool_end(profile);
  rankwatch_kv_blocks_allocate(profile, 1, kBlock);
  rankwatch_kv_pool_free(profile);
  rankwatch_kv_pool pool = rankwatch_kv_pool_begin("primary", 800 * kMiB, 0, 0);
  rankwatch_kv_pool_end(pool);
  rankwatch_kv_pool_begin("draft", 7 * kMiB, 0, 0);
  pthread_t threads[kThreads];
  for (int i = 0; i < kThreads; ++i) pthread_create(&threads[i], NULL, Churn, &pool);
  if (fork() == 0) {
    rankwatch_kv_pool_end(rankwatch_kv_pool_begin("child", kMiB, 0, 0));
    rankwatch_kv_pool_free(pool);
    rankwatch_mark("child");
    _exit(0);
  }
  wait(NULL);
  for (int i = 0; i < kThreads; ++i) pthread_join(threads[i], NULL);
  const rankwatch_communicator world = rankwatch_communicator_open(1, 0, 1);
  for (int round = 0; round < kRounds; ++round) {
    rankwatch_collective_begin(world, "AllReduce", round, "float32", -1);
    rankwatch_collective_end(world);
  }
  rankwatch_mark("parent");
  raise(SIGKILL);
}

static void Crowd(int processes) {
  int gate[2];
  char byte;
  if (pipe(gate) != 0) exit(1);
  for (int i = 0; i < processes; ++i) {
    if (fork() != 0) continue;
    close(gate[1]);
    rankwatch_mark("one of many");
    _exit(read(gate[0], &byte, 1) == 0 && rankwatch_recording() ? 0 : 1);
  }
  close(gate[1]);
  for (int status; wait(&status) > 0;) {
    if (status != 0) exit(1);
  }
  if (fork() == 0) {
    rankwatch_mark("the last");
    abort();
  }
  wait(NULL);
  exit(1);
}

/* Prints whether the first call found a ring. */
static void First(void) {
  errno = EDOM;
  const rankwatch_kv_pool pool = rankwatch_kv_pool_begin("primary", kMiB, 0, 0);
  if (errno != EDOM) exit(1);
  printf("%d %d\n", rankwatch_recording(), pool != 0);
}

static double Now(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (1e9 * (double)now.tv_sec) + (double)now.tv_nsec;
}

#define TIME(name, calls, statements)                                  \
  do {                                                                 \
    const double start = Now();                                        \
    for (int i = 0; i < 1000000; ++i) {                                \
      statements;                                                      \
    }                                                                  \
    printf("%-24s %5.1f ns\n", name, (Now() - start) / 1e6 / (calls)); \
  } while (0)

/* Prints the processor time of a call. No test judges it. */
static void Cost(void) {
  rankwatch_kv_pool pool = rankwatch_kv_pool_begin("primary", kMiB, 0, 0);
  const rankwatch_communicator world = rankwatch_communicator_open(1, 0, 1);
  TIME("mark", 1, rankwatch_mark("the step that was reached"));
  TIME("blocks allocate", 1, rankwatch_kv_blocks_allocate(pool, 1, kBlock));
  TIME("blocks free", 1, rankwatch_kv_blocks_free(pool, 1, kBlock));
  TIME("collective begin", 1, rankwatch_collective_begin(world, "AllReduce", 8, "float32", -1));
  TIME("collective end", 1, rankwatch_collective_end(world));
  TIME("pool begin, end or free", 3, pool = rankwatch_kv_pool_begin("primary", kMiB, 0, 0);
       rankwatch_kv_pool_end(pool); rankwatch_kv_pool_free(pool));
}

int main(int count, char** words) {
  const char* what = count > 1 ? words[1] : "";
  if (strcmp(what, "serve") == 0 && count == 4) Serve(words[2], words[3]);
  if (strcmp(what, "crowd") == 0 && count == 3) Crowd((int)strtol(words[2], NULL, 10));
  if (strcmp(what, "wrap") == 0) Wrap();
  if (strcmp(what, "first") == 0) First();
  if (strcmp(what, "cost") == 0) Cost();
  return 0;
}
