// Quantises frozen weights to 4.5 bits. Each weight becomes one of sixteen levels times its block's scale.
// The bytes are a bf16 scale for each block, and then the codes, two to a byte with the earlier code in the low half.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lullwork {

constexpr int64_t nf4_block = 32;

// The NormalFloat levels of QLoRA (Dettmers et al., 2023) are quantiles of a normal distribution, with an exact zero.
constexpr std::array<float, 16> nf4_levels = {
    -1.0F,      -0.6961928F, -0.5250731F, -0.3949175F, -0.2844414F, -0.1847734F, -0.0910500F, 0.0F,
    0.0795803F, 0.1609302F,  0.2461123F,  0.3379152F,  0.4407098F,  0.5626170F,  0.7229568F,  1.0F};

// The last block is padded.
constexpr int64_t nf4_blocks(int64_t count) { return (count + nf4_block - 1) / nf4_block; }
constexpr int64_t nf4_bytes(int64_t count) { return nf4_blocks(count) * (2 + (nf4_block / 2)); }

std::string encode_nf4(const std::vector<float>& values);
std::vector<float> decode_nf4(std::string_view bytes, int64_t count);

}  // namespace lullwork
