/* A stand-in for libnccl that moves no data, and loads and calls a profiler plugin as NCCL does.
 * STAND_IN_PROFILER is the newest version of the interface that it knows, from 3 to 7. A stream
 * that is not null is being captured. It shares no declaration with the plugin, and fills what NCCL
 * leaves unset with garbage. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kGroup = 1, kColl = 2, kP2p = 4, kGroupApi = 256, kCollApi = 512, kP2pApi = 1024 };
enum Function { kBroadcast, kAllGather, kAllReduce, kSend };

static const char* const kFunctions[] = {"Broadcast", "AllGather", "AllReduce", "Send"};
static const char* const kTypes[] = {"ncclInt8",    "ncclUint8",   "ncclInt32",   "ncclUint32",
                                     "ncclInt64",   "ncclUint64",  "ncclFloat16", "ncclFloat32",
                                     "ncclFloat64", "ncclBfloat16"};

/* A descriptor as words of 8 bytes. The kind is in the first, the rank in the third, and the
 * members of the union follow, each in a word of its own. */
typedef struct {
  uint64_t words[16];
} Descriptor;

typedef struct {
  const char* name;
  union {
    int (*v3)(void**, int*);
    int (*v4)(void**, int*, const char*, uint64_t, int, int, int, void*);
    int (*v5)(void**, uint64_t, int*, const char*, int, int, int, void*);
  } init;
  int (*start)(void*, void**, Descriptor*);
  int (*stop)(void*);
  int (*record)(void*, int, void*);
  int (*finalize)(void*);
} Profiler;

typedef struct Comm Comm;

typedef struct {
  Comm* comm;
  enum Function function;
  uint64_t count;
  int type;
  int root;
  bool captured;
} Task;

struct Comm {
  uint64_t hash;
  int rank;
  void* context;
  uint64_t sequence[kSend + 1];
  Task graph;
};

static void* library;
static Profiler* profiler;
static int version, users, mask;

static void Check(int result) {
  if (result != 0) abort();
}

/* As in NCCL, a line of the configuration file never overwrites a variable. */
static void ReadConfiguration(void) {
  const char* path = getenv("NCCL_CONF_FILE");
  FILE* file = path ? fopen(path, "r") : NULL;
  if (!file) return;
  char name[256];
  char value[4096];
  while (fscanf(file, " %255[^=]=%4095[^\n]", name, value) == 2) setenv(name, value, 0);
  fclose(file);
}

static void Load(void) {
  if (users == 0) ReadConfiguration();
  const char* name = getenv("NCCL_PROFILER_PLUGIN");
  if (users++ > 0 || (name && strcmp(name, "none") == 0)) return;
  library = dlopen(name ? name : "libnccl-profiler.so", RTLD_NOW | RTLD_LOCAL);
  version = (int)strtol(getenv("STAND_IN_PROFILER"), NULL, 10);
  char symbol[32];
  snprintf(symbol, sizeof symbol, "ncclProfiler_v%d", version);
  profiler = library ? dlsym(library, symbol) : NULL;
}

static uint64_t Int(int value) { return 0xa5a5a5a500000000 | (uint32_t)value; }
static uint64_t Byte(int value) { return 0xa5a5a5a5a5a5a500 | (uint8_t)value; }

static void* Start(const Comm* comm, int kind, const uint64_t* members, size_t size) {
  Descriptor event;
  memset(&event, 0xa5, sizeof event);
  event.words[0] = version < 5 ? Byte(kind) : (uint64_t)kind;
  event.words[2] = Int(comm->rank);
  if (version == 3 && size > 0) event.words[4] = comm->hash;
  if (size > 0) memcpy(&event.words[version == 3 ? 5 : 3], members, size);
  void* handle = NULL;
  Check(profiler->start(comm->context, &handle, &event));
  return handle;
}

static void Stop(void* handle) {
  if (handle) Check(profiler->stop(handle));
}

static void* Launch(void* argument) {
  const Task* task = argument;
  const uint64_t function = (uintptr_t)kFunctions[task->function];
  const uint64_t type = (uintptr_t)kTypes[task->type];
  const uint64_t sequence = task->comm->sequence[task->function];
  const uint64_t coll[] = {sequence, function, 0, 0, task->count, Int(task->root), type};
  const uint64_t p2p[] = {function, 0, type, task->count, Int(task->root)};
  void* group = profiler && (mask & (kColl | kP2p)) ? Start(task->comm, kGroup, NULL, 0) : NULL;
  if (group && task->function == kSend) Stop(Start(task->comm, kP2p, p2p, sizeof p2p));
  if (group && task->function != kSend) Stop(Start(task->comm, kColl, coll, sizeof coll));
  Stop(group);
  if (!task->captured) ++task->comm->sequence[task->function];
  return NULL;
}

static int Enqueue(Task task) {
  if (profiler && version >= 5 && (mask & (kCollApi | kP2pApi))) {
    const uint64_t function = (uintptr_t)kFunctions[task.function];
    const uint64_t type = (uintptr_t)kTypes[task.type];
    const uint64_t coll[] = {function, task.count, type, Int(task.root), 0, Byte(task.captured)};
    const uint64_t p2p[] = {function, task.count, type, 0, Byte(task.captured)};
    void* group = Start(task.comm, kGroupApi, NULL, 0);
    Stop(task.function == kSend ? Start(task.comm, kP2pApi, p2p, sizeof p2p)
                                : Start(task.comm, kCollApi, coll, sizeof coll));
    Stop(group);
  }
  if (task.captured) task.comm->graph = task;
  if (!task.captured) Launch(&task);
  return 0;
}

Comm* Init(uint64_t hash, int rank, int ranks) {
  Comm* comm = calloc(1, sizeof *comm);
  comm->hash = hash;
  comm->rank = rank;
  Load();
  if (!profiler) return comm;
  if (version == 3) Check(profiler->init.v3(&comm->context, &mask));
  if (version == 4) Check(profiler->init.v4(&comm->context, &mask, NULL, hash, 1, ranks, rank, 0));
  if (version >= 5) Check(profiler->init.v5(&comm->context, hash, &mask, NULL, 1, ranks, rank, 0));
  /* Any other event would change what NCCL runs on the GPU. */
  Check(mask & ~(version < 5 ? kColl | kP2p : kCollApi | kP2pApi));
  return comm;
}

void Destroy(Comm* comm) {
  if (profiler) Check(profiler->finalize(comm->context));
  free(comm);
  if (--users > 0 || !library) return;
  dlclose(library);
  library = profiler = NULL;
}

int Issue(Comm* comm, int function, uint64_t count, int type, int root, void* stream) {
  return Enqueue((Task){comm, function, count, type, root, stream != NULL});
}

/* As CUDA does: on a thread of its own. */
void Replay(Comm* comm) {
  pthread_t thread;
  pthread_create(&thread, NULL, Launch, &comm->graph);
  pthread_join(thread, NULL);
}
