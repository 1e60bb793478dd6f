// What becomes of undefined values between launches and on the host, and deep recursion.
// `PROGRAM CASE [fixed]` runs one.
#include <cstdio>
#include <map>
#include <string>
#include <vector>

constexpr int kRows = 32, kReal = 20;
bool fixed;

template <class T>
T* fresh(size_t count) {
  T* pointer = nullptr;
  cudaMalloc(&pointer, count * sizeof(T));
  return pointer;
}

template <class T>
std::vector<T> download(const T* pointer, size_t count) {
  std::vector<T> host(count);
  cudaMemcpy(host.data(), pointer, count * sizeof(T), cudaMemcpyDeviceToHost);  // download
  return host;
}

__global__ void spill(int* scratch, int real) {
  __shared__ int rows[kRows];
  const int t = threadIdx.x;
  if (t < real) rows[t] = t;
  __syncthreads();
  scratch[kRows - 1 - t] = 2 * rows[kRows - 1 - t];  // spill
}

__global__ void relay(int* to, const int* from) { to[threadIdx.x] = from[threadIdx.x] + 1; }  // relay

__global__ void gather(int* out, const int* table, const int* indices) {
  out[threadIdx.x] = table[indices[threadIdx.x] % kRows];  // gather
}

__device__ int device_rows[kRows];

// Its last rows are undefined, unless the case is fixed.
int* spilled(int* scratch = fresh<int>(kRows)) {
  spill<<<1, kRows>>>(scratch, fixed ? kRows : kReal);
  return scratch;
}

void never_used() { spilled(); }

void later_address() {
  int* const table = fresh<int>(kRows);
  cudaMemset(table, 0, kRows * sizeof(int));
  gather<<<1, kRows>>>(fresh<int>(kRows), table, spilled());
}

void relayed() {
  int *from = fresh<int>(kRows), *to = fresh<int>(kRows);
  cudaMemcpy(from, spilled(), kRows * sizeof(int), cudaMemcpyDeviceToDevice);
  for (int round = 0; round < 50; ++round, std::swap(from, to)) relay<<<1, kRows>>>(to, from);
  download(from, kRows);
}

void overwritten() {
  int* const rows = spilled();
  cudaMemset(rows + kReal, 0, (kRows - kReal) * sizeof(int));
  download(rows, kRows);
}

void managed() {
  int* rows = nullptr;
  cudaMallocManaged(&rows, kRows * sizeof(int));
  spilled(rows);
  cudaDeviceSynchronize();  // wait
}

void pinned_download() {
  int* pinned = nullptr;
  cudaMallocHost(&pinned, kRows * sizeof(int));
  cudaMemcpyAsync(pinned, spilled(), kRows * sizeof(int), cudaMemcpyDeviceToHost);  // queue
  cudaDeviceSynchronize();
}

void variable() {
  void* rows = nullptr;
  cudaGetSymbolAddress(&rows, device_rows);
  download(spilled(static_cast<int*>(rows)), kRows);
}

__global__ void flag_odd(unsigned* mask) {
  if (threadIdx.x % 2 != 0) atomicOr(mask, 1U << threadIdx.x);  // flag
}

void mask_never_cleared() {
  unsigned* const mask = fresh<unsigned>(1);
  if (fixed) cudaMemset(mask, 0, sizeof *mask);
  flag_odd<<<1, 32>>>(mask);
  download(mask, 1);
}

template <bool kFixed>
__global__ void short_sum(float* out, const float* in) {
  float sum;
  if constexpr (kFixed) sum = 0;
  for (int i = 0; i < 4; ++i) sum += in[i];  // sum
  *out = sum;
}

void folded_sum() {
  float* const values = fresh<float>(5);
  cudaMemset(values, 0, 4 * sizeof(float));
  (fixed ? short_sum<true> : short_sum<false>)<<<1, 1>>>(values + 4, values);
  download(values + 4, 1);
}

__global__ void every_other(int* out, int stride) { out[threadIdx.x * stride] = 1; }

void wrong_stride() {
  int* const out = fresh<int>(64);
  every_other<<<1, fixed ? 64 : 32>>>(out, fixed ? 1 : 2);
  download(out, 64);
}

struct Record {
  char tag;
  double value;
  int key;
};

__device__ __noinline__ Record larger(Record a, Record b) { return a.value > b.value ? a : b; }

__global__ void make_records(Record* records) {
  Record& record = records[threadIdx.x];
  record.tag = 'a';
  record.value = threadIdx.x % 7;
  record.key = threadIdx.x;
}

// The padding passes through registers, a call, and local, shared and global memory.
__global__ void pick_records(Record* out, const Record* in, int count) {
  __shared__ Record tile[kRows];
  Record own[4], best;
  best.tag = 'z';
  best.value = 3;
  best.key = -1;
  for (int i = 0; i < count; ++i) own[i] = in[(threadIdx.x + i) % kRows];
  for (int i = 0; i < count; ++i)
    if (own[i].value > best.value) best = own[i];
  tile[threadIdx.x] = larger(best, own[threadIdx.x % count]);
  __syncthreads();
  out[threadIdx.x] = tile[kRows - 1 - threadIdx.x];
  out[kRows + threadIdx.x] = best;
}

void padding() {
  Record *records = fresh<Record>(kRows), *picked = fresh<Record>(2 * kRows), *shared = nullptr;
  cudaMallocManaged(&shared, 2 * kRows * sizeof(Record));
  make_records<<<1, kRows>>>(records);
  for (Record* const out : {picked, shared}) pick_records<<<1, kRows>>>(out, records, 2);
  download(records, kRows);
  download(records, 1);
  download(picked, 2 * kRows);
}

__device__ __noinline__ int descend(int depth) {
  volatile int marks[8];
  marks[depth % 8] = depth;
  return depth == 0 ? 0 : descend(depth - 1) + marks[depth % 8];  // descend
}

__global__ void recurse(int* out, int depth) { *out = descend(depth); }

void deep_recursion() {
  if (fixed) cudaDeviceSetLimit(cudaLimitStackSize, 16 << 10);
  recurse<<<1, 1>>>(fresh<int>(1), 100);
}

__device__ __noinline__ int* pointer_to_local(int* spare, int index) {
  int own[4];
  int* volatile chosen = spare != nullptr ? spare : own;
  chosen[index] = 1;
  return chosen + index;
}

__global__ void use_returned(int* out, int* spare) { *out = *pointer_to_local(spare, 1); }  // dangle

void dangling_local() { use_returned<<<1, 1>>>(fresh<int>(1), fixed ? fresh<int>(4) : nullptr); }

// A GPU makes room for any frame that is not recursive.
__global__ void large_frame(int* out, int count) {
  int values[2048];
  for (int i = 0; i < count; ++i) values[i] = i;
  *out = values[count / 2];
}

void large_stack() { large_frame<<<1, 1>>>(fresh<int>(1), 2048); }

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> cases = {{"never_used", never_used},
                                                   {"later_address", later_address},
                                                   {"relayed", relayed},
                                                   {"overwritten", overwritten},
                                                   {"managed", managed},
                                                   {"pinned_download", pinned_download},
                                                   {"variable", variable},
                                                   {"mask_never_cleared", mask_never_cleared},
                                                   {"folded_sum", folded_sum},
                                                   {"wrong_stride", wrong_stride},
                                                   {"padding", padding},
                                                   {"deep_recursion", deep_recursion},
                                                   {"dangling_local", dangling_local},
                                                   {"large_stack", large_stack}};
  if (argc < 2) return 2;
  fixed = argc > 2;
  cases.at(argv[1])();
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
