; Nothing writes a constant, even if another module defines it.
; riffle opt -passes=gvn,instcombine -S
; expect: ret i32 0

@table = external constant [4 x i32]

define i32 @reread(ptr %out) {
  %before = load i32, ptr @table
  store i32 1, ptr %out
  %after = load i32, ptr @table
  %change = sub i32 %after, %before
  ret i32 %change
}
