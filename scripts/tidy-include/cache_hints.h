// nvcc's loads and stores with a cache hint, which clang declares for only some types.
#pragma once

template <class T>
__device__ T __ldca(const T* from);
template <class T>
__device__ T __ldcg(const T* from);
template <class T>
__device__ T __ldcs(const T* from);
template <class T>
__device__ T __ldcv(const T* from);
template <class T>
__device__ void __stcg(T* to, T value);
template <class T>
__device__ void __stcs(T* to, T value);
template <class T>
__device__ void __stwb(T* to, T value);
template <class T>
__device__ void __stwt(T* to, T value);
