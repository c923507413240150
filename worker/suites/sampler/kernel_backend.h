#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "worker/suites/sampler/kernels/kernels.h"

namespace rankwatch::suites {

// Where kernels run, and the memory that they work in. Every call but Free has finished when it
// returns, and throws if it failed.
class KernelBackend {
 public:
  virtual ~KernelBackend() = default;

  // Every bit of new memory is set, so that a float or an index that is read too early is NaN or
  // -1.
  virtual void* Allocate(std::size_t bytes) = 0;
  virtual void Free(void* memory) noexcept = 0;
  // To or from the backend's memory.
  virtual void Copy(void* to, const void* from, std::size_t bytes) = 0;
  virtual void Launch(const Kernel& kernel, int teams) = 0;
  // Throws if a Free has failed.
  virtual void Finish() = 0;
};

std::unique_ptr<KernelBackend> MakeHostKernelBackend();
#ifdef RANKWATCH_HAS_CUDA
std::unique_ptr<KernelBackend> MakeCudaKernelBackend();  // On the current device.
#endif

// An array in a backend's memory.
template <typename T>
class KernelArray {
 public:
  KernelArray(KernelBackend& backend, std::size_t size)
      : data_(static_cast<T*>(backend.Allocate(size * sizeof(T))), {&backend}), size_(size) {}
  KernelArray(KernelBackend& backend, const std::vector<T>& values)
      : KernelArray(backend, values.size()) {
    Write(values);
  }

  T* data() const { return data_.get(); }

  // From the start of the array, which must be long enough.
  void Write(const std::vector<T>& values) {
    data_.get_deleter().backend->Copy(data(), values.data(), values.size() * sizeof(T));
  }

  std::vector<T> Read() const {
    std::vector<T> values(size_);
    data_.get_deleter().backend->Copy(values.data(), data(), size_ * sizeof(T));
    return values;
  }

 private:
  struct Deleter {
    KernelBackend* backend;
    void operator()(T* memory) const { backend->Free(memory); }
  };

  std::unique_ptr<T, Deleter> data_;
  std::size_t size_;
};

}  // namespace rankwatch::suites
