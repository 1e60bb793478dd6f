// Faulty: the last thread reads past the input. PyTorch's headers are left out, to build quickly.
__global__ void shift_kernel(const float* in, float* out, int n) {
  const int i = threadIdx.x;
  if (i < n) out[i] = in[i + 1];
}

extern "C" void shift(const float* in, float* out, int n) { shift_kernel<<<1, 128>>>(in, out, n); }
