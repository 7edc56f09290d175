; Edges that are doubled, that cannot be split, or that enter a cycle twice, each with phis to set.
; riffle check -O0
; riffle check

define i32 @doubled(i32 %x, i32 %y) {
entry:
  %low = icmp slt i32 %x, 5
  br i1 %low, label %again, label %other
again:
  %odd = trunc i32 %y to i1
  br i1 %odd, label %join, label %join
other:
  switch i32 %y, label %join [ i32 1, label %join  i32 2, label %again  i32 7, label %join ]
join:
  %a = phi i32 [ %x, %again ], [ %x, %again ], [ %y, %other ], [ %y, %other ], [ %y, %other ]
  %b = phi i32 [ %y, %again ], [ %y, %again ], [ %x, %other ], [ %x, %other ], [ %x, %other ]
  %r = sub i32 %a, %b
  ret i32 %r
}

define i32 @indirect(i32 %x, i32 %y) {
entry:
  %low = icmp slt i32 %x, %y
  %target = select i1 %low, ptr blockaddress(@indirect, %first), ptr blockaddress(@indirect, %second)
  indirectbr ptr %target, [ label %first, label %second ]
first:
  %z = mul i32 %x, 3
  br label %second
second:
  %a = phi i32 [ %x, %entry ], [ %y, %first ]
  %b = phi i32 [ %y, %entry ], [ %z, %first ]
  %r = sub i32 %a, %b
  ret i32 %r
}

define i32 @two_entries(i32 %x, i32 %y, i3 %rounds) {
entry:
  %low = icmp slt i32 %x, %y
  br i1 %low, label %left, label %right
left:
  %a = phi i32 [ %x, %entry ], [ %d, %right ]
  %b = phi i32 [ %y, %entry ], [ %c, %right ]
  %n = phi i3 [ %rounds, %entry ], [ %m, %right ]
  %sum = add i32 %a, %b
  %fewer = add i3 %n, -1
  %over = icmp eq i3 %n, 0
  br i1 %over, label %done, label %right
right:
  %c = phi i32 [ %y, %entry ], [ %sum, %left ]
  %d = phi i32 [ %x, %entry ], [ %a, %left ]
  %m = phi i3 [ %rounds, %entry ], [ %fewer, %left ]
  br label %left
done:
  ret i32 %b
}

define void @keeps_more_than_fits(ptr %p) {
  %all = load <160 x i32>, ptr %p, align 4
  call void (...) @llvm.fake.use(<160 x i32> %all)
  ret void
}
