; A load and a store of one register at one address are no common tail.
; riffle compile
; expect: vmovss (%rdi), %xmm0
; call: store_or_load([1.5], 1, 7, [0]) -> 7, %0 = [7], %3 = [2]
; call: store_or_load([1.5], 0, 7, [0]) -> 1.5, %3 = [3]

target triple = "x86_64-unknown-linux-gnu"

define float @store_or_load(ptr %cell, i1 %stores, float %new, ptr %mark) optsize {
entry:
  br i1 %stores, label %store, label %load

store:
  store volatile i32 2, ptr %mark
  store float %new, ptr %cell
  br label %done

load:
  store volatile i32 3, ptr %mark
  %old = load float, ptr %cell
  br label %done

done:
  %held = phi float [ %new, %store ], [ %old, %load ]
  store volatile float %held, ptr @seen
  store volatile float %held, ptr @seen
  store volatile float %held, ptr @seen
  ret float %held
}

@seen = global float 0.0
