; Constant strings, a variable's alignment and an enclosing switch settle these.
; riffle compile -O1 --emit ir
; expect: store <4 x i32> <i32 -1, i32 1, i32 0, i32 -1>
; expect: store i8 3
; expect: ret i64 5
; expect: switch i32 %n, label %other
; reject: call
; reject: and i64
; call: order(i32[9, 9, 9, 9]) -> void, %0 = [-1, 1, 0, -1]
; call: places(i8[9, 9, 9, 9]) -> void, %0 = [1, 3, 5, 1]
; call: low_bits() -> 5
; call: in_case(1) -> 10
; call: in_case(4) -> 40
; call: in_case(2) -> 0
; call: in_case(6) -> 99

@short = constant [4 x i8] c"a.b\00"
@long = constant [6 x i8] c"a.b.c\00"
@high = constant [3 x i8] c"a\FF\00"
@aligned = global [16 x i8] zeroinitializer, align 16

declare i32 @strcmp(ptr, ptr)
declare i32 @strncmp(ptr, ptr, i64)
declare ptr @strchr(ptr, i32)
declare ptr @strrchr(ptr, i32)

define void @order(ptr %signs) {
  %prefix = call i32 @strcmp(ptr @short, ptr @long)
  %unsigned = call i32 @strcmp(ptr @high, ptr @short)
  %cut = call i32 @strncmp(ptr @short, ptr @long, i64 3)
  %whole = call i32 @strncmp(ptr @short, ptr @long, i64 40)
  %one = insertelement <4 x i32> poison, i32 %prefix, i64 0
  %two = insertelement <4 x i32> %one, i32 %unsigned, i64 1
  %three = insertelement <4 x i32> %two, i32 %cut, i64 2
  %all = insertelement <4 x i32> %three, i32 %whole, i64 3
  %sign = call <4 x i32> @llvm.scmp.v4i32.v4i32(<4 x i32> %all, <4 x i32> zeroinitializer)
  store <4 x i32> %sign, ptr %signs, align 4
  ret void
}

define void @places(ptr %found) {
  %first = call ptr @strchr(ptr @long, i32 46)
  %last = call ptr @strrchr(ptr @long, i32 302)
  %end = call ptr @strchr(ptr @long, i32 0)
  %none = call ptr @strchr(ptr @long, i32 120)
  %first.address = ptrtoint ptr %first to i64
  %first.offset = sub i64 %first.address, ptrtoint (ptr @long to i64)
  %first.byte = trunc i64 %first.offset to i8
  %first.at = getelementptr i8, ptr %found, i64 0
  store i8 %first.byte, ptr %first.at
  %last.address = ptrtoint ptr %last to i64
  %last.offset = sub i64 %last.address, ptrtoint (ptr @long to i64)
  %last.byte = trunc i64 %last.offset to i8
  %last.at = getelementptr i8, ptr %found, i64 1
  store i8 %last.byte, ptr %last.at
  %end.address = ptrtoint ptr %end to i64
  %end.offset = sub i64 %end.address, ptrtoint (ptr @long to i64)
  %end.byte = trunc i64 %end.offset to i8
  %end.at = getelementptr i8, ptr %found, i64 2
  store i8 %end.byte, ptr %end.at
  %is_null = icmp eq ptr %none, null
  %none.byte = zext i1 %is_null to i8
  %none.at = getelementptr i8, ptr %found, i64 3
  store i8 %none.byte, ptr %none.at
  ret void
}

define i64 @low_bits() {
  %address = ptrtoint ptr getelementptr (i8, ptr @aligned, i64 13) to i64
  %low = and i64 %address, 7
  ret i64 %low
}

define i32 @in_case(i32 %n) {
  switch i32 %n, label %outside [ i32 1, label %inside
                                  i32 4, label %inside
                                  i32 6, label %inside ]
inside:
  switch i32 %n, label %other [ i32 1, label %one
                                i32 2, label %outside
                                i32 4, label %four ]
one:
  ret i32 10
four:
  ret i32 40
other:
  ret i32 99
outside:
  ret i32 0
}
