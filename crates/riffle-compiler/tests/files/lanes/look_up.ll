; A look-up in registers gives what its expansion gives, for any length of table and of indices.
; riffle llc -mcpu=neoverse-n1
; expect: tbl
; expect: tbx
; riffle check

define <16 x i8> @i8_16_of_16(<16 x i8> %table, <16 x i8> %any) {
  %indices = urem <16 x i8> %any, splat (i8 16)
  %found = call <16 x i8> @llvm.riffle.lookup.v16i8.v16i8(<16 x i8> %table, <16 x i8> %indices)
  ret <16 x i8> %found
}

define <8 x i8> @i8_8_of_5(<5 x i8> %table, <8 x i8> %any) {
  %indices = urem <8 x i8> %any, splat (i8 5)
  %found = call <8 x i8> @llvm.riffle.lookup.v8i8.v5i8(<5 x i8> %table, <8 x i8> %indices)
  ret <8 x i8> %found
}

define <32 x i8> @i8_32_of_32(<32 x i8> %table, <32 x i8> %any) {
  %indices = urem <32 x i8> %any, splat (i8 32)
  %found = call <32 x i8> @llvm.riffle.lookup.v32i8.v32i8(<32 x i8> %table, <32 x i8> %indices)
  ret <32 x i8> %found
}

define <64 x i8> @i8_64_of_40(<40 x i8> %table, <64 x i8> %any) {
  %indices = urem <64 x i8> %any, splat (i8 40)
  %found = call <64 x i8> @llvm.riffle.lookup.v64i8.v40i8(<40 x i8> %table, <64 x i8> %indices)
  ret <64 x i8> %found
}

define <3 x i8> @i8_3_of_64(<64 x i8> %table, <3 x i8> %any) {
  %indices = urem <3 x i8> %any, splat (i8 64)
  %found = call <3 x i8> @llvm.riffle.lookup.v3i8.v64i8(<64 x i8> %table, <3 x i8> %indices)
  ret <3 x i8> %found
}

define <16 x i8> @i8_16_of_100(<100 x i8> %table, <16 x i8> %any) {
  %indices = urem <16 x i8> %any, splat (i8 100)
  %found = call <16 x i8> @llvm.riffle.lookup.v16i8.v100i8(<100 x i8> %table, <16 x i8> %indices)
  ret <16 x i8> %found
}

define <4 x i8> @i8_4_of_200(<200 x i8> %table, <4 x i8> %any) {
  %indices = urem <4 x i8> %any, splat (i8 200)
  %found = call <4 x i8> @llvm.riffle.lookup.v4i8.v200i8(<200 x i8> %table, <4 x i8> %indices)
  ret <4 x i8> %found
}

define <16 x i16> @i16_16_of_8(<8 x i16> %table, <16 x i16> %any) {
  %indices = urem <16 x i16> %any, splat (i16 8)
  %found = call <16 x i16> @llvm.riffle.lookup.v16i16.v8i16(<8 x i16> %table, <16 x i16> %indices)
  ret <16 x i16> %found
}

define <4 x i16> @i16_4_of_20(<20 x i16> %table, <4 x i16> %any) {
  %indices = urem <4 x i16> %any, splat (i16 20)
  %found = call <4 x i16> @llvm.riffle.lookup.v4i16.v20i16(<20 x i16> %table, <4 x i16> %indices)
  ret <4 x i16> %found
}

define <8 x i32> @i32_8_of_4(<4 x i32> %table, <8 x i32> %any) {
  %indices = urem <8 x i32> %any, splat (i32 4)
  %found = call <8 x i32> @llvm.riffle.lookup.v8i32.v4i32(<4 x i32> %table, <8 x i32> %indices)
  ret <8 x i32> %found
}

define <8 x i32> @i32_8_of_8(<8 x i32> %table, <8 x i32> %any) {
  %indices = urem <8 x i32> %any, splat (i32 8)
  %found = call <8 x i32> @llvm.riffle.lookup.v8i32.v8i32(<8 x i32> %table, <8 x i32> %indices)
  ret <8 x i32> %found
}

define <16 x i32> @i32_16_of_19(<19 x i32> %table, <16 x i32> %any) {
  %indices = urem <16 x i32> %any, splat (i32 19)
  %found = call <16 x i32> @llvm.riffle.lookup.v16i32.v19i32(<19 x i32> %table, <16 x i32> %indices)
  ret <16 x i32> %found
}

define <2 x i32> @i32_2_of_6(<6 x i32> %table, <2 x i32> %any) {
  %indices = urem <2 x i32> %any, splat (i32 6)
  %found = call <2 x i32> @llvm.riffle.lookup.v2i32.v6i32(<6 x i32> %table, <2 x i32> %indices)
  ret <2 x i32> %found
}

define <4 x i64> @i64_4_of_4(<4 x i64> %table, <4 x i64> %any) {
  %indices = urem <4 x i64> %any, splat (i64 4)
  %found = call <4 x i64> @llvm.riffle.lookup.v4i64.v4i64(<4 x i64> %table, <4 x i64> %indices)
  ret <4 x i64> %found
}
