// blur, charge-map, nbody and denoise as one would write them in CUDA, at the sizes of samples.cpp, and a copy.
// Each is timed from pageable host memory to pageable host memory, as Weft is, and then by events for its kernels alone.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cub/device/device_radix_sort.cuh>
#include <functional>
#include <vector>

namespace {

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "hand_written: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

float* on_device(size_t count) {
  float* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(float)));
  return memory;
}

double by_the_host(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

double by_events(const std::function<void()>& work) {
  cudaEvent_t events[2];
  for (cudaEvent_t& event : events) check(cudaEventCreate(&event));
  check(cudaEventRecord(events[0]));
  work();
  check(cudaEventRecord(events[1]));
  check(cudaEventSynchronize(events[1]));
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, events[0], events[1]));
  for (cudaEvent_t event : events) check(cudaEventDestroy(event));
  return milliseconds;
}

double median_ms(double (*clock)(const std::function<void()>&), const std::function<void()>& work) {
  std::vector<double> times;
  for (int run = 0; run < 22; ++run) {
    times.push_back(clock(work));
    check(cudaGetLastError());
  }
  std::sort(times.begin() + 1, times.end());
  return times[times.size() / 2];
}

void time(const char* name, size_t inputs, float scale, size_t outputs, const std::function<void(const float*, float*)>& kernels) {
  std::vector<float> input(inputs), output(outputs);
  for (float& value : input) value = scale * static_cast<float>(std::rand()) / RAND_MAX;
  float* const from = on_device(inputs);
  float* const to = on_device(outputs);
  const double whole = median_ms(by_the_host, [&] {
    check(cudaMemcpy(from, input.data(), inputs * sizeof(float), cudaMemcpyHostToDevice));
    kernels(from, to);
    check(cudaMemcpy(output.data(), to, outputs * sizeof(float), cudaMemcpyDeviceToHost));
  });
  std::printf("%-12s%-14s%9.3f%9.3f\n", name, "hand-written", whole, median_ms(by_events, [&] { kernels(from, to); }));
}

constexpr int side = 4096, radius = 8, tile_width = 64, tile_height = 32;
__constant__ float weights[2 * radius + 1];

__global__ void blur(const float* __restrict__ image, float* __restrict__ blurred) {
  __shared__ float window[tile_height + 2 * radius][tile_width + 2 * radius], down[tile_height][tile_width + 2 * radius];
  const int left = blockIdx.x * tile_width, top = blockIdx.y * tile_height;
  for (int y = threadIdx.y; y < tile_height + 2 * radius; y += blockDim.y) {
    for (int x = threadIdx.x; x < tile_width + 2 * radius; x += blockDim.x)
      window[y][x] = image[min(max(top + y - radius, 0), side - 1) * side + min(max(left + x - radius, 0), side - 1)];
  }
  __syncthreads();
  for (int y = threadIdx.y; y < tile_height; y += blockDim.y) {
    for (int x = threadIdx.x; x < tile_width + 2 * radius; x += blockDim.x) {
      float total = 0;
      for (int k = 0; k <= 2 * radius; ++k) total += weights[k] * window[y + k][x];
      down[y][x] = total;
    }
  }
  __syncthreads();
  for (int y = threadIdx.y; y < tile_height; y += blockDim.y) {
    for (int x = threadIdx.x; x < tile_width; x += blockDim.x) {
      float total = 0;
      for (int k = 0; k <= 2 * radius; ++k) total += weights[k] * down[y][x + k];
      blurred[(top + y) * side + left + x] = total;
    }
  }
}

constexpr int grid = 512, atom_count = 4000, row_threads = grid / 4;

// A block takes a row, and a thread four of its points.
__global__ void charge_map(const float4* __restrict__ atoms, float* __restrict__ map) {
  __shared__ float3 shared[row_threads];  // y, the rest of the squared distance, and the charge.
  float totals[4] = {};
  for (int first = 0; first < atom_count; first += row_threads) {
    const float4 atom = atoms[min(first + static_cast<int>(threadIdx.x), atom_count - 1)];
    const float dx = blockIdx.x * 0.125F - atom.x;
    __syncthreads();
    shared[threadIdx.x] = {atom.y, dx * dx + atom.z * atom.z, atom.w};
    __syncthreads();
    for (int k = 0; k < min(row_threads, atom_count - first); ++k) {
      for (int point = 0; point < 4; ++point) {
        const float dy = (threadIdx.x + point * row_threads) * 0.125F - shared[k].x;
        totals[point] += shared[k].z * rsqrtf(dy * dy + shared[k].y);
      }
    }
  }
  for (int point = 0; point < 4; ++point) map[blockIdx.x * grid + threadIdx.x + point * row_threads] = totals[point];
}

constexpr int body_count = 16384, body_threads = 256;

// The pulls of one step, from rows of x, y, z and mass.
__global__ void nbody(const float4* __restrict__ bodies, float4* __restrict__ pulls) {
  __shared__ float4 shared[body_threads];
  const float4 own = bodies[blockIdx.x * body_threads + threadIdx.x];
  float4 total = {};
  for (int first = 0; first < body_count; first += body_threads) {
    __syncthreads();
    shared[threadIdx.x] = bodies[first + threadIdx.x];
    __syncthreads();
    for (int k = 0; k < body_threads; ++k) {
      const float dx = shared[k].x - own.x, dy = shared[k].y - own.y, dz = shared[k].z - own.z;
      const float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 1e-4F);
      const float weight = shared[k].w * inverse * inverse * inverse;
      total = {total.x + weight * dx, total.y + weight * dy, total.z + weight * dz, 0};
    }
  }
  pulls[blockIdx.x * body_threads + threadIdx.x] = total;
}

constexpr int length = 1 << 22, levels = 6, taps = 8;
__constant__ float low[taps] = {0.23037781F, 0.71484657F, 0.63088077F, -0.02798377F, -0.18703481F, 0.03084138F, 0.03288301F, -0.01059740F};
__device__ float high(int k) { return k % 2 == 0 ? low[taps - 1 - k] : -low[taps - 1 - k]; }

__global__ void analyse(const float* __restrict__ a, float* __restrict__ next, float* __restrict__ d, float* magnitudes, int step) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float smooth = 0, detail = 0;
  for (int k = 0; k < taps; ++k) {
    const float value = a[(i + k * step) & (length - 1)];
    smooth += low[k] * value;
    detail += high(k) * value;
  }
  next[i] = smooth;
  d[i] = detail;
  if (step == 1) magnitudes[i] = fabsf(detail);
}

__global__ void synthesise(const float* __restrict__ a, const float* __restrict__ d, const float* sorted, float* __restrict__ next, int step) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float cut = 3.6F * (sorted[length / 2 - 1] + sorted[length / 2]) / 2 / 0.6745F;
  float total = 0;
  for (int k = 0; k < taps; ++k) {
    const int at = (i - k * step) & (length - 1);
    total += low[k] * a[at] + high(k) * (fabsf(d[at]) > cut ? d[at] : 0);
  }
  next[i] = total / 2;
}

void time_denoise() {
  float* const smooth = on_device(2 * length);
  float* const details = on_device(levels * length);
  float* const magnitudes = on_device(2 * length);
  size_t bytes = 0;
  check(cub::DeviceRadixSort::SortKeys(nullptr, bytes, magnitudes, magnitudes + length, length));
  float* const sorting = on_device(bytes / sizeof(float) + 1);
  time("denoise", length, 1, length, [&](const float* signal, float* result) {
    const auto after = [&](int level) { return smooth + level % 2 * length; };
    for (int level = 0; level < levels; ++level)
      analyse<<<length / 256, 256>>>(level == 0 ? signal : after(level - 1), after(level), details + level * length, magnitudes, 1 << level);
    check(cub::DeviceRadixSort::SortKeys(sorting, bytes, magnitudes, magnitudes + length, length));
    for (int level = levels - 1; level >= 0; --level)
      synthesise<<<length / 256, 256>>>(after(level), details + level * length, magnitudes + length, level == 0 ? result : after(level - 1), 1 << level);
  });
}

}  // namespace

int main() {
  float bell[2 * radius + 1];
  for (int k = 0; k <= 2 * radius; ++k) bell[k] = std::exp(-(k - radius) * (k - radius) / 8.0F) / 5.0132F;
  check(cudaMemcpyToSymbol(weights, bell, sizeof bell));
  time("blur", side * side, 1, side * side, [](const float* image, float* blurred) {
    blur<<<dim3(side / tile_width, side / tile_height), dim3(32, 8)>>>(image, blurred);
  });
  time("charge-map", 4 * atom_count, 64, grid * grid,
       [](const float* atoms, float* map) { charge_map<<<grid, row_threads>>>(reinterpret_cast<const float4*>(atoms), map); });
  time_denoise();
  time("nbody", 4 * body_count, 1, 4 * body_count, [](const float* bodies, float* pulls) {
    nbody<<<body_count / body_threads, body_threads>>>(reinterpret_cast<const float4*>(bodies), reinterpret_cast<float4*>(pulls));
  });
  time("stream", side * side, 1, side * side,
       [](const float* from, float* to) { check(cudaMemcpy(to, from, side * side * sizeof(float), cudaMemcpyDeviceToDevice)); });
}
