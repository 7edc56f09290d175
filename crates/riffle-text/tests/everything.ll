source_filename = "a \22quoted\22 name.c"
target triple = "aarch64-unknown-linux-gnu"

%packed = type <{ i8, %inner }>
%inner = type { [0 x i32], {} }

$group = comdat any

@bytes = private unnamed_addr constant [4 x i8] c"a\22\5C\00", align 1
@"odd name" = weak_odr hidden global %packed <{ i8 -1, %inner zeroinitializer }>, section ".data.odd", comdat($group), align 8
@floats = global { half, bfloat, float, float, double, fp128 } { half 0xH3C00, bfloat 0xR3F80, float 0x7FF0000020000000, float 1.500000e+00, double 0x3FB99999999999A1, fp128 0xL00000000000000003FFF000000000000 }
@wide = global [2 x i129] [i129 u0x0000000000000001FFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF, i129 18446744073709551616]
@distance = constant i32 trunc (i64 sub (i64 ptrtoint (ptr @wide to i64), i64 ptrtoint (ptr getelementptr (i8, ptr @distance, i64 4) to i64)) to i32)
@labels = constant [1 x ptr] [ptr blockaddress(@control, %address.taken.0)]
@local = external thread_local(initialexec) global i32
@other = alias void (), ptr @control

declare i32 @print(ptr captures(none) noundef, ...) #0

declare extern_weak i32 @personality(...)

define dso_local fastcc void @control(i32 signext range(i32 -1, 9) %x, ptr sret(%packed) align 8 %out) #1 personality ptr @personality {
entry:
  switch i32 %x, label %call [
    i32 0, label %join
    i32 1, label %join
  ], !prof !1

call:
  %n = invoke i32 (ptr, ...) @print(ptr @bytes, double 0.000000e+00) to label %join unwind label %pad

join:
  %merged = phi i32 [ 7, %entry ], [ 7, %entry ], [ %n, %call ]
  indirectbr ptr blockaddress(@control, %address.taken.0), [label %address.taken.0]

address.taken.0:
  call void asm sideeffect "", "r,~{memory}"(i32 %merged)
  ret void

pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr null filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %caught
}

define <2 x ptr> @memory(ptr %p, i64 %n, <2 x i64> %v) {
  %slot = alloca i8, i64 %n, align 16
  %old = atomicrmw volatile umax ptr %p, i64 %n syncscope("singlethread") acq_rel, align 8
  %pair = cmpxchg weak ptr %p, i64 %old, i64 0 seq_cst monotonic, align 8
  fence acquire
  %value = extractvalue { i64, i1 } %pair, 0
  store atomic volatile i64 %value, ptr %slot release, align 8, !tbaa !2
  %next = va_arg ptr %p, double
  %fast = fmul nnan arcp double %next, -2.500000e-01
  %granule = load <16 x i8>, ptr %p, align 1, !riffle.granule !{}
  %many = getelementptr inbounds nuw [12 x i8], ptr %p, <2 x i64> %v
  ret <2 x ptr> %many
}

attributes #0 = { nounwind nofree memory(read, argmem: readwrite) }
attributes #1 = { uwtable sspstrong alignstack=16 "frame-pointer"="all" "no-jump-tables" }

!named = !{!0}
!0 = distinct !{!0, null, !"text", ptr @bytes}
!1 = !{!"branch_weights", i32 1, i32 2, i32 3}
!2 = !{!3, !3, i64 0}
!3 = !{!"long", !4, i64 0}
!4 = !{!"root"}
