; Only exported functions get a verdict. This one's callee reads an array of `bool`.
; riffle check
; expect: @first_two: agrees on 24 inputs
; expect: 1 right, 0 wrong, 0 not exercised
; reject: @flag
define internal i1 @flag(ptr %p, i64 %i) noinline {
  %at = getelementptr i8, ptr %p, i64 %i
  %byte = load i8, ptr %at, !range !0, !noundef !1
  %set = icmp ne i8 %byte, 0
  ret i1 %set
}

define i1 @first_two(ptr %p) {
  %a = call i1 @flag(ptr %p, i64 0)
  %b = call i1 @flag(ptr %p, i64 1)
  %both = and i1 %a, %b
  ret i1 %both
}

!0 = !{i8 0, i8 2}
!1 = !{}
