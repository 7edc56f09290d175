; A load that both arms make moves above the branch, but not past a store.
; riffle opt -passes=simplifycfg -S
; expect: @both_load
; expect: select
; expect: @after_store
; expect: br i1
; call: both_load([3], 5, true) -> 18
; call: both_load([3], 5, false) -> 12
; call: after_store([3], 5, true) -> 5, %0 = [5]

define i32 @both_load(ptr %p, i32 %x, i1 %adds) {
entry:
  br i1 %adds, label %then, label %else
then:
  %sum = add i32 %x, 1
  %a = load i32, ptr %p
  %b = mul i32 %sum, %a
  br label %join
else:
  %difference = sub i32 %x, 1
  %c = load i32, ptr %p
  %d = mul i32 %difference, %c
  br label %join
join:
  %y = phi i32 [ %b, %then ], [ %d, %else ]
  ret i32 %y
}

define i32 @after_store(ptr %p, i32 %x, i1 %stores) {
entry:
  br i1 %stores, label %then, label %else
then:
  store i32 %x, ptr %p
  %a = load i32, ptr %p
  br label %join
else:
  %b = load i32, ptr %p
  br label %join
join:
  %y = phi i32 [ %a, %then ], [ %b, %else ]
  ret i32 %y
}
