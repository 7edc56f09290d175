; riffle compile -O1 --emit ir
; expect: @set_bits
; expect: @llvm.ctpop.i32
; expect: @groups_of_seven
; expect: @llvm.ctlz.i64
; expect: @in_parallel
; expect: @llvm.ctpop.i16
; expect: @reversed
; expect: @llvm.bitreverse.i8
; reject: phi
; reject: select
; riffle check
; call: set_bits(0) -> 0
; call: set_bits(-2) -> 31
; call: groups_of_seven(0) -> 1
; call: groups_of_seven(127) -> 1
; call: groups_of_seven(128) -> 2
; call: groups_of_seven(-1) -> 10
; call: in_parallel(-1) -> 16
; call: reversed(6) -> 96

define i32 @set_bits(i32 %start) {
entry:
  br label %test
test:
  %x = phi i32 [ %start, %entry ], [ %rest, %body ]
  %count = phi i32 [ 0, %entry ], [ %more, %body ]
  %any = icmp ne i32 %x, 0
  br i1 %any, label %body, label %done
body:
  %less = add i32 %x, -1
  %rest = and i32 %x, %less
  %more = add nsw i32 %count, 1
  br label %test
done:
  ret i32 %count
}

define i32 @groups_of_seven(i64 %start) {
entry:
  br label %loop
loop:
  %x = phi i64 [ %start, %entry ], [ %rest, %loop ]
  %count = phi i32 [ 0, %entry ], [ %more, %loop ]
  %rest = lshr i64 %x, 7
  %more = add i32 %count, 1
  %is_spent = icmp eq i64 %rest, 0
  br i1 %is_spent, label %done, label %loop
done:
  ret i32 %more
}

define i16 @in_parallel(i16 %x) {
  %halved = lshr i16 %x, 1
  %odd = and i16 %halved, 21845
  %pairs = sub i16 %x, %odd
  %low = and i16 %pairs, 13107
  %lowered = lshr i16 %pairs, 2
  %high = and i16 %lowered, 13107
  %nibbles = add i16 %low, %high
  %upper = lshr i16 %nibbles, 4
  %sums = add i16 %nibbles, %upper
  %bytes = and i16 %sums, 3855
  %total = mul i16 %bytes, 257
  %count = lshr i16 %total, 8
  ret i16 %count
}

define i8 @reversed(i8 %x) {
  %nibbles = call i8 @llvm.fshl.i8(i8 %x, i8 %x, i8 4)
  %a = and i8 %nibbles, -52
  %b = and i8 %nibbles, 51
  %c = lshr i8 %a, 2
  %d = shl i8 %b, 2
  %pairs = or i8 %c, %d
  %e = and i8 %pairs, -86
  %f = and i8 %pairs, 85
  %g = lshr i8 %e, 1
  %h = shl i8 %f, 1
  %bits = or i8 %g, %h
  ret i8 %bits
}
