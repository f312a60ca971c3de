// Tests the safetensors and shard formats.
#include <cmath>

#include "core/base/binary.h"
#include "core/base/random.h"
#include "core/tensors/files/safetensors.h"
#include "core/tensors/files/shard.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

TensorSet decode_with_header(const std::string& header) {
  std::string bytes;
  append_number<uint64_t>(bytes, header.size());
  return decode_safetensors(bytes + header + std::string(8, '\0'));
}

}  // namespace

class TestTensorFiles : public QObject {
  Q_OBJECT

 private slots:
  void snapshots_have_one_spelling() {
    const TensorSet tensors = {{"b", {{1, 2}, {1, -2}}}, {"a", {{1}, {0.5F}}}};
    const std::string bytes = encode_safetensors(tensors);
    QVERIFY(decode_safetensors(bytes) == tensors);
    const std::string header =
        R"({"__metadata__":{"format":"pt","lullwork_snapshot":"1"},)"
        R"("a":{"data_offsets":[0,4],"dtype":"F32","shape":[1]},"b":{"data_offsets":[4,12],"dtype":"F32","shape":[1,2]}})";
    QCOMPARE(bytes.substr(8, header.size()), header);
    QCOMPARE(to_hex(bytes.substr(8 + header.size())),
             "202020"
             "0000003f"
             "0000803f"
             "000000c0");
  }

  void every_16_bit_number_survives_widening() {
    for (const NumberType type : {NumberType::f16, NumberType::bf16}) {
      for (uint32_t bits = 0; bits < 65536; ++bits) {
        std::string bytes;
        append_number(bytes, static_cast<uint16_t>(bits));
        const std::vector<float> wide = StoredTensor{type, {1}, bytes}.decoded().values;
        QVERIFY(std::isnan(wide[0]) || encode_values(wide, type) == bytes);
      }
    }
    // The values are one, the smallest subnormal, the largest, and a tie that goes to the even neighbour.
    QCOMPARE(to_hex(encode_values({1, 0x1p-24F, 65504, 2049}, NumberType::f16)), "003c0100ff7b0068");
  }

  void four_bits_keep_a_matrix_within_a_tenth() {
    Random random(1);
    Tensor matrix{{33, 101}, std::vector<float>(size_t{33} * 101)};
    for (float& value : std::span(matrix.values).subspan(64)) value = static_cast<float>(0.02 * random.normal());
    const std::string coded = encode_values(matrix.values, NumberType::nf4);
    QCOMPARE_LT(std::ssize(coded), std::ssize(matrix.values) * 46 / 80);
    const TensorSet back = decode_safetensors(encode_stored_tensors({{"w", {NumberType::nf4, matrix.shape, coded}}}));
    QCOMPARE_GT(cosine(back, {{"w", matrix}}), 0.9965);
    QCOMPARE(back.at("w").values[5], 0.0F);
  }

  void a_bad_tensor_is_named() {
    VERIFY_FAILS(decode_with_header(R"({"w":{"dtype":"F32","shape":[3],"data_offsets":[0,12]}})"),
                 "w cannot be read. It ends 4 bytes after");
    VERIFY_FAILS(decode_with_header(R"({"w":{"dtype":"F32","shape":[3],"data_offsets":[0,8]}})"), "its shape needs 12");
    VERIFY_FAILS(decode_with_header(R"({"w":{"dtype":"I64","shape":[1],"data_offsets":[0,8]}})"), "I64");
    VERIFY_FAILS(decode_with_header(R"({"w":{"dtype":"F32","shape":[4294967296,4294967296],"data_offsets":[0,0]}})"),
                 "No tensor");
    VERIFY_FAILS(decode_with_header(R"({"v":{"dtype":"F32","shape":[2],"data_offsets":[0,8]},)"
                                    R"("w":{"dtype":"F32","shape":[2],"data_offsets":[0,8]}})"),
                 "overlaps");
    VERIFY_FAILS(decode_with_header(R"({"__metadata__":{"lullwork_snapshot":"2"}})"), "snapshot has format version 2");
    VERIFY_FAILS(decode_safetensors("just some text"), "not a safetensors file");
  }

  void every_id_survives_a_shard() {
    for (const uint32_t id : {255U, 256U, 65'535U, 70'000U, UINT32_MAX}) {
      const Shard shard{3, {{1, true, false}, {id, false, true}, {2}, {id, true, true}, {0}, {7, false, true}}};
      QVERIFY(decode_shard(encode_shard(shard)) == shard);
    }
  }

  void the_fullest_shard_stays_within_8_mb() {
    const Shard shard{1025, std::vector<Token>(max_shard_rows(1025, 70'001) * 1025, {70'000})};
    const int64_t size = std::ssize(encode_shard(shard));
    QCOMPARE_LE(size, 8'000'000);
    QCOMPARE_GT(size, 7'990'000);
  }

  void a_bad_shard_is_refused() {
    std::string bytes = encode_shard({2, {{1}, {2}}});
    VERIFY_FAILS(decode_shard(bytes + "x"), "after its end");
    VERIFY_FAILS(decode_shard(bytes.substr(0, bytes.size() - 1)), "cut short");
    bytes[11] = '\x7f';
    VERIFY_FAILS(decode_shard(bytes), "cannot have");
    bytes[4] = 2;
    VERIFY_FAILS(decode_shard(bytes), "shard has format version 2");
  }
};

QTEST_GUILESS_MAIN(TestTensorFiles)
#include "test_tensor_files.moc"
