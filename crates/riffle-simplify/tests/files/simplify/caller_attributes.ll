; A callee stays apart from a caller under whose attributes it would mean something else.
; riffle compile -O1 --emit ir
; expect: @ordinary(
; expect: call i1 @is_null(
; expect: @careless(
; expect: call float @plus_zero(

define internal i1 @is_null(ptr %p) null_pointer_is_valid {
  store i8 0, ptr %p
  %null = icmp eq ptr %p, null
  ret i1 %null
}

define i1 @ordinary(ptr %p) {
  %null = call i1 @is_null(ptr %p)
  ret i1 %null
}

define internal float @plus_zero(float %x) {
  %sum = fadd float %x, 0.0
  ret float %sum
}

define float @careless(float %x) "no-signed-zeros-fp-math"="true" {
  %sum = call float @plus_zero(float %x)
  ret float %sum
}
