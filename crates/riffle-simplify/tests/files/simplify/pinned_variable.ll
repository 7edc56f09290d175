; A call that only fills a variable is inlined, however often it is made, if a loop can then keep the variable in registers.
; riffle opt -O2 -S
; expect: define i32 @mixed
; reject: alloca
; call: mixed(3, 4) -> 1425284233
define void @open(ptr %state, i32 %x0) {
  %m0 = mul i32 %x0, %x0
  %x1 = add i32 %m0, 1
  %m1 = mul i32 %x1, %x1
  %x2 = add i32 %m1, 3
  %m2 = mul i32 %x2, %x2
  %x3 = add i32 %m2, 5
  %m3 = mul i32 %x3, %x3
  %x4 = add i32 %m3, 7
  %m4 = mul i32 %x4, %x4
  %x5 = add i32 %m4, 9
  %m5 = mul i32 %x5, %x5
  %x6 = add i32 %m5, 11
  %m6 = mul i32 %x6, %x6
  %x7 = add i32 %m6, 13
  %m7 = mul i32 %x7, %x7
  %x8 = add i32 %m7, 15
  %m8 = mul i32 %x8, %x8
  %x9 = add i32 %m8, 17
  %m9 = mul i32 %x9, %x9
  %x10 = add i32 %m9, 19
  %m10 = mul i32 %x10, %x10
  %x11 = add i32 %m10, 21
  %m11 = mul i32 %x11, %x11
  %x12 = add i32 %m11, 23
  %m12 = mul i32 %x12, %x12
  %x13 = add i32 %m12, 25
  %m13 = mul i32 %x13, %x13
  %x14 = add i32 %m13, 27
  %m14 = mul i32 %x14, %x14
  %x15 = add i32 %m14, 29
  %m15 = mul i32 %x15, %x15
  %x16 = add i32 %m15, 31
  %m16 = mul i32 %x16, %x16
  %x17 = add i32 %m16, 33
  %m17 = mul i32 %x17, %x17
  %x18 = add i32 %m17, 35
  %m18 = mul i32 %x18, %x18
  %x19 = add i32 %m18, 37
  %m19 = mul i32 %x19, %x19
  %x20 = add i32 %m19, 39
  %m20 = mul i32 %x20, %x20
  %x21 = add i32 %m20, 41
  %m21 = mul i32 %x21, %x21
  %x22 = add i32 %m21, 43
  %m22 = mul i32 %x22, %x22
  %x23 = add i32 %m22, 45
  %m23 = mul i32 %x23, %x23
  %x24 = add i32 %m23, 47
  store i32 %x24, ptr %state
  %second = getelementptr i8, ptr %state, i64 4
  store i32 %x0, ptr %second
  %third = getelementptr i8, ptr %state, i64 8
  store i32 1, ptr %third
  ret void
}

define i32 @mixed(i32 %seed, i32 %n) {
entry:
  %a = alloca [3 x i32]
  %b = getelementptr i8, ptr %a, i64 4
  %c = getelementptr i8, ptr %a, i64 8
  call void @open(ptr %a, i32 %seed)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %is_stale = icmp eq i32 %i, 1000
  br i1 %is_stale, label %again, label %latch
again:
  call void @open(ptr %a, i32 %i)
  br label %latch
latch:
  %x = load i32, ptr %a
  %y = load i32, ptr %b
  %z = load i32, ptr %c
  %u = xor i32 %y, %z
  %v = mul i32 %z, %x
  %w = add i32 %x, %y
  store i32 %u, ptr %a
  store i32 %v, ptr %b
  store i32 %w, ptr %c
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %v
}
