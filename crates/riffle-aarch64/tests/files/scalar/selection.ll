; What single instructions absorb.
; riffle check -O0 --inputs 4
; riffle llc -O0

; expect: long_multiply_add:
; expect: smaddl x0, w0, w1, x2
define i64 @long_multiply_add(i32 %a, i32 %b, i64 %c) {
  %x = sext i32 %a to i64
  %y = sext i32 %b to i64
  %p = mul i64 %x, %y
  %r = add i64 %p, %c
  ret i64 %r
}

; expect: insert_field:
; expect: bfi w0, w1, #8, #4
define i32 @insert_field(i32 %word, i32 %field) {
  %kept = and i32 %word, -3841
  %moved = shl i32 %field, 8
  %masked = and i32 %moved, 3840
  %r = or i32 %kept, %masked
  ret i32 %r
}

; expect: count_if_both:
; expect: cmp w0, #100
; expect: ccmp w1, #3
; expect: csinc
define i32 @count_if_both(i32 %a, i32 %b, i32 %count) {
  %p = icmp slt i32 %a, 100
  %q = icmp ugt i32 %b, 3
  %both = select i1 %p, i1 %q, i1 false
  %one = zext i1 %both to i32
  %r = add i32 %count, %one
  ret i32 %r
}

; expect: signed_element:
; expect: ldrsh x0, [x0, w1, uxtw #1]
; reject: sxth
define i64 @signed_element(ptr %p, i32 %i) {
  %index = zext i32 %i to i64
  %at = getelementptr i16, ptr %p, i64 %index
  %x = load i16, ptr %at
  %r = sext i16 %x to i64
  ret i64 %r
}

; expect: carry:
; expect: adds
; expect: cset w0, hs
define i1 @carry(i64 %a, i64 %b) {
  %sum = add i64 %a, %b
  %r = icmp ult i64 %sum, %a
  ret i1 %r
}

; expect: tenth:
; expect: umull
; reject: udiv
define i32 @tenth(i32 %x) {
  %r = udiv i32 %x, 10
  ret i32 %r
}

; expect: big_endian:
; expect: ldrh
; expect: rev
; reject: ldrb
define i32 @big_endian(ptr %p) {
  %second = getelementptr i8, ptr %p, i64 1
  %a = load i8, ptr %p
  %b = load i8, ptr %second
  %high = zext i8 %a to i32
  %low = zext i8 %b to i32
  %raised = shl i32 %high, 8
  %r = or i32 %raised, %low
  ret i32 %r
}

; expect: two_fields:
; expect: str xzr, [x0]
define void @two_fields(ptr %p) {
  %second = getelementptr i8, ptr %p, i64 4
  store i32 0, ptr %p
  store float 0.0, ptr %second
  ret void
}
