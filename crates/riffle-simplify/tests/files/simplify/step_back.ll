; The address is within the object, but poison, so its load must stay behind the branch.
; riffle opt -passes=simplifycfg -S
; expect: br i1 %reads
; expect: %loaded = load i32
; reject: select

define i32 @step_back(ptr dereferenceable(16) %p, i1 %reads) {
entry:
  br i1 %reads, label %read, label %join
read:
  %ahead = getelementptr i8, ptr %p, i64 8
  %back = getelementptr nuw i8, ptr %ahead, i64 -4
  %loaded = load i32, ptr %back
  br label %join
join:
  %x = phi i32 [ 0, %entry ], [ %loaded, %read ]
  ret i32 %x
}
