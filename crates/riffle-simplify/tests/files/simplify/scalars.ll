; Variables, unions and copies become values, and idioms reach their canonical forms.
; riffle compile -O1 --emit ir
; expect: @pun(
; expect: bitcast float
; expect: @copied_pair(
; expect: sub i32
; expect: @rotate(
; expect: @llvm.fshl.i32
; expect: @big_endian(
; expect: load i32
; expect: @llvm.bswap.i32
; expect: @clamp(
; expect: @llvm.smax.i32
; expect: @llvm.smin.i32
; expect: @smaller_by_reference(
; expect: @llvm.smin.i32
; expect: @is_digit(
; expect: icmp ult i8
; expect: @days(
; expect: @lookup.table
; expect: @length(
; expect: ret i64 5
; reject: alloca
; reject: switch i32
; reject: @llvm.memcpy
; riffle check
; call: days(1) -> 28
; call: days(4) -> -1
; call: clamp(-3) -> 0
; call: clamp(300) -> 255

@word = private constant [6 x i8] c"riffl\00"

declare i64 @strlen(ptr)

define i32 @pun(float %x) {
  %union = alloca float
  store float %x, ptr %union
  %bits = load i32, ptr %union
  ret i32 %bits
}

define i32 @copied_pair(i32 %a, i32 %b) {
  %pair = alloca { i32, i32 }
  %copy = alloca { i32, i32 }
  %second = getelementptr i8, ptr %pair, i64 4
  store i32 %a, ptr %pair
  store i32 %b, ptr %second
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %pair, i64 8, i1 false)
  %whole = load { i32, i32 }, ptr %copy
  %x = extractvalue { i32, i32 } %whole, 0
  %y = extractvalue { i32, i32 } %whole, 1
  %difference = sub i32 %x, %y
  ret i32 %difference
}

define i32 @rotate(i32 %x, i32 %n) {
  %left = and i32 %n, 31
  %negated = sub i32 0, %n
  %right = and i32 %negated, 31
  %high = shl i32 %x, %left
  %low = lshr i32 %x, %right
  %both = or i32 %high, %low
  ret i32 %both
}

define i32 @big_endian(ptr %p) {
  %p2 = getelementptr i8, ptr %p, i64 2
  %first = load i16, ptr %p, align 1
  %second = load i16, ptr %p2, align 1
  %a = call i16 @llvm.bswap.i16(i16 %first)
  %b = call i16 @llvm.bswap.i16(i16 %second)
  %wide = zext i16 %a to i32
  %high = shl i32 %wide, 16
  %low = zext i16 %b to i32
  %word = or i32 %high, %low
  ret i32 %word
}

define i32 @clamp(i32 %x) {
entry:
  %outside = icmp ugt i32 %x, 255
  br i1 %outside, label %limit, label %done
limit:
  %negative = icmp slt i32 %x, 0
  %bound = select i1 %negative, i32 0, i32 255
  br label %done
done:
  %result = phi i32 [ %bound, %limit ], [ %x, %entry ]
  ret i32 %result
}

define i32 @smaller_by_reference(i32 %x, i32 %y) {
  %a = alloca i32
  %b = alloca i32
  store i32 %x, ptr %a
  store i32 %y, ptr %b
  %less = icmp slt i32 %y, %x
  %chosen = select i1 %less, ptr %b, ptr %a
  %result = load i32, ptr %chosen
  ret i32 %result
}

define i1 @is_digit(i8 %c) {
entry:
  %above = icmp sge i8 %c, 48
  br i1 %above, label %second, label %done
second:
  %below = icmp sle i8 %c, 57
  br label %done
done:
  %result = phi i1 [ false, %entry ], [ %below, %second ]
  ret i1 %result
}

define i32 @days(i32 %month) {
entry:
  switch i32 %month, label %done [ i32 0, label %long i32 1, label %short i32 2, label %long i32 3, label %plain ]
long:
  br label %done
short:
  br label %done
plain:
  br label %done
done:
  %days = phi i32 [ 31, %long ], [ 28, %short ], [ 30, %plain ], [ -1, %entry ]
  ret i32 %days
}

define i64 @length() {
  %length = call i64 @strlen(ptr @word)
  ret i64 %length
}
