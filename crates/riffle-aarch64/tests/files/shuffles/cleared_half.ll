; The zeros of the upper half come from a 64-bit instruction, and must reach the slot of a value that a call has spilled.
; riffle check --cpu neoverse-n1
; riffle compile --emit asm
; expect: ushll2
; expect: ext
; expect: str q
; call: spilled(<1.0, 2.0, 3.0, 4.0>, [5.0, 6.0, 7.0, 8.0], 3, [0]) -> <0, 7, 0, 0>, %3 = [1]

define <4 x float> @spilled(<4 x float> %old, ptr %source, i32 %mode, ptr %count) {
entry:
  call void @step(ptr %count)
  %is_even = icmp eq i32 %mode, 2
  br i1 %is_even, label %join, label %test
test:
  %seen = load volatile i32, ptr %count
  %is_first = icmp eq i32 %seen, 1
  br i1 %is_first, label %replace, label %join
replace:
  %loaded = load <4 x float>, ptr %source, align 4
  %new = call <4 x float> @llvm.fabs.v4f32(<4 x float> %loaded)
  %one_lane = shufflevector <4 x float> %new, <4 x float> zeroinitializer, <4 x i32> <i32 5, i32 2, i32 6, i32 7>
  br label %join
join:
  %chosen = phi <4 x float> [ %old, %entry ], [ %old, %test ], [ %one_lane, %replace ]
  ret <4 x float> %chosen
}

define void @step(ptr %count) noinline {
  %before = load volatile i32, ptr %count
  %after = add i32 %before, 1
  store volatile i32 %after, ptr %count
  ret void
}
