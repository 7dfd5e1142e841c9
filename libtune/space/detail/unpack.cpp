#include <libtune/space/detail/unpack.hpp>

#include <libtune/base/dispatch.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "libtune/space/detail/unpack.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tune::space::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void unpack_lanes(const std::uint64_t* keys, int shift, std::uint64_t mask, std::uint8_t* out,
                  std::size_t size) {
  const hn::CappedTag<std::uint64_t, 8> words;
  const hn::Rebind<std::uint8_t, decltype(words)> bytes;
  for (std::size_t i = 0; i < size; i += hn::Lanes(words)) {
    const auto fields =
        hn::And(hn::ShiftRightSame(hn::LoadU(words, keys + i), shift), hn::Set(words, mask));
    hn::StoreU(hn::TruncateTo(bytes, fields), bytes, out + i);
  }
}

}  // namespace tune::space::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tune::space {

void unpack_bytes(const std::uint64_t* keys, int shift, std::uint64_t mask, std::uint8_t* out,
                  std::size_t size) {
  TUNE_DISPATCH(unpack_lanes)(keys, shift, mask, out, size);
}

}  // namespace tune::space
#endif
