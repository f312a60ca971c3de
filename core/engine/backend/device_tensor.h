// Refers to an array in a device's memory. Copies and views share that memory, and the last of them frees it.
#pragma once

#include <memory>

#include "core/tensors/tensor_set.h"

namespace lullwork {

enum class ElementType : uint8_t { f32, bf16, f16, i32, u8 };

int64_t size_of(ElementType type);

// Each back end keeps its own kind of memory in a class derived from this one.
class DeviceStorage {
 public:
  virtual ~DeviceStorage() = default;
};

// The elements are row-major and have no gaps. A tensor without storage is undefined, and stands for "none".
class DeviceTensor {
 public:
  DeviceTensor() = default;
  DeviceTensor(std::shared_ptr<DeviceStorage> storage, Shape shape, ElementType type);

  bool defined() const { return storage_ != nullptr; }
  const Shape& shape() const { return shape_; }
  ElementType type() const { return type_; }
  // A negative axis counts from the last.
  int64_t size(int axis) const { return shape_.at(axis < 0 ? shape_.size() + axis : axis); }
  int64_t count() const { return count_; }
  int64_t bytes() const { return count_ * size_of(type_); }

  // `Storage` is the class of the back end that allocated the tensor.
  template <class Storage>
  Storage& storage() const {
    return static_cast<Storage&>(*storage_);
  }
  // Returns how many elements of the storage come before this tensor's first element.
  int64_t offset() const { return offset_; }
  bool same_place(const DeviceTensor& other) const { return storage_ == other.storage_ && offset_ == other.offset_; }

  // Returns the same elements in another shape. One size may be -1, and is then inferred.
  DeviceTensor view(Shape shape) const;
  // Returns a view of a range of the first axis.
  DeviceTensor rows(int64_t first, int64_t count) const;
  // Returns a view of one index of the first axis, without that axis.
  DeviceTensor operator[](int64_t index) const;

 private:
  std::shared_ptr<DeviceStorage> storage_;
  Shape shape_;
  int64_t count_ = 0;
  int64_t offset_ = 0;
  ElementType type_ = ElementType::f32;
};

}  // namespace lullwork
