; Only another file knows what this variable holds.
; riffle check --inputs 3
; expect: @scale: not exercised: the interpreter cannot run an access to @gain, which is only declared

@gain = external global i32

define i32 @scale(i32 %x) {
  %gain = load i32, ptr @gain
  %scaled = mul i32 %x, %gain
  ret i32 %scaled
}
