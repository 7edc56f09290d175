; A choice by a sign is a mask, and a shift reads only the low bits of its count.
; riffle compile --cpu neoverse-n1
; expect: unless_negative:
; expect: bic w0, w1, w0, asr #31
; expect: if_negative:
; expect: and x0, x1, x0, asr #63
; expect: next_bits:
; expect: neg
; riffle check
; call: unless_negative(-1, 5) -> 0
; call: unless_negative(0, 5) -> 5
; call: if_negative(-9, 5) -> 5
; call: next_bits(4096, 48, 4) -> 1

target triple = "aarch64-unknown-linux-gnu"

define i32 @unless_negative(i32 %x, i32 %y) {
entry:
  %cmp = icmp slt i32 %x, 0
  %cond = select i1 %cmp, i32 0, i32 %y
  ret i32 %cond
}

define i64 @if_negative(i64 %x, i64 %y) {
entry:
  %cmp = icmp slt i64 %x, 0
  %cond = select i1 %cmp, i64 %y, i64 0
  ret i64 %cond
}

define i64 @next_bits(i64 %word, i64 %used, i64 %wanted) {
  %left = sub i64 64, %used
  %count = sub i64 %left, %wanted
  %bits = lshr i64 %word, %count
  ret i64 %bits
}
