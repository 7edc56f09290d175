; Without LSE, `+outline-atomics` calls the runtime's helpers. Apple's runtime has none.
; only: aarch64
; riffle compile -o - --target aarch64-linux-gnu
; expect: bl __aarch64_ldclr2_rel
; expect: bl __aarch64_cas1_acq
; riffle compile -o - --target arm64-apple-macosx
; reject: __aarch64_
; riffle check
; call: clear(i16[255], 15) -> 255, %0 = [15]
; call: swap(i8[-3], -3, 9) -> 1, %0 = [9]

define i16 @clear(ptr %cell, i16 %mask) "target-features"="+outline-atomics" {
  %old = atomicrmw and ptr %cell, i16 %mask release
  ret i16 %old
}

define i32 @swap(ptr %cell, i8 %expected, i8 %new) "target-features"="+outline-atomics" {
  %outcome = cmpxchg ptr %cell, i8 %expected, i8 %new acquire acquire
  %swapped = extractvalue { i8, i1 } %outcome, 1
  %result = zext i1 %swapped to i32
  ret i32 %result
}
