; Every kind of global. `main` returns the number of the first check that fails.

$merged = comdat any
$"no such symbol" = comdat any

%record = type <{ i8, i32, { i16, i64 }, [3 x i8] }>

@record = global %record <{ i8 1, i32 2, { i16, i64 } { i16 3, i64 4 }, [3 x i8] c"a\22\\" }>
@bits = global <5 x i7> <i7 1, i7 2, i7 3, i7 4, i7 127>
@wide = global i129 -2
@zeros = internal global [100000 x i64] zeroinitializer
@tentative = common global i64 0, align 64
@merged = linkonce_odr global i32 5, comdat
@grouped = weak_odr hidden constant i32 6, comdat($"no such symbol")
@pointers = constant [2 x ptr] [ptr getelementptr (i8, ptr @record, i64 1), ptr @seven]
@relative = private constant [2 x i32] [i32 0, i32 trunc (i64 sub (i64 ptrtoint (ptr @seven to i64), i64 ptrtoint (ptr @relative to i64)) to i32)]
@field = alias i32, getelementptr (i8, ptr @record, i64 1)
@second_name = weak alias i32 (), ptr @first_name
@first_name = alias i32 (), ptr @seven
@order = internal global i32 0
@"x0" = global i32 8
@"a b; c $, ü" = global i32 9
@"0_1" = global i32 10
@"0" = private global i32 11
@dynamic = thread_local global i32 12
@initial = thread_local(initialexec) global [2 x i32] [i32 0, i32 13]
@local = internal thread_local global [5000 x i32] zeroinitializer
@llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @late, ptr null }, { i32, ptr, ptr } { i32 200, ptr @early, ptr null }]
@llvm.used = appending global [1 x ptr] [ptr @order], section "llvm.metadata"

declare extern_weak void @absent()
declare void @exit(i32)

define available_externally i32 @abs(i32 %x) {
  ret i32 -1
}

define internal i32 @seven() noinline {
  ret i32 7
}

define internal void @early() {
  store volatile i32 10, ptr @order
  ret void
}

define internal void @late() {
  %old = load volatile i32, ptr @order
  %new = add i32 %old, 4
  store volatile i32 %new, ptr @order
  ret void
}

define void @"\22expect\22"(i32 %found, i32 %wanted) noinline {
  %same = icmp eq i32 %found, %wanted
  br i1 %same, label %good, label %bad
bad:
  call void @exit(i32 %wanted)
  unreachable
good:
  ret void
}

define void @holds(ptr %address, i32 %wanted) noinline {
  %found = load volatile i32, ptr %address, align 1
  call void @"\22expect\22"(i32 %found, i32 %wanted)
  ret void
}

define i32 @choose(i32 %case) noinline {
  switch i32 %case, label %other [ i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %d  i32 4, label %a  i32 5, label %c ]
a:
  call void @early()
  br label %other
b:
  call void @late()
  br label %other
c:
  ret i32 15
d:
  call void @exit(i32 99)
  unreachable
other:
  ret i32 0
}

define i32 @main() {
  call void @holds(ptr @field, i32 2)
  %pointer = load volatile ptr, ptr @pointers
  call void @holds(ptr %pointer, i32 2)
  call void @holds(ptr getelementptr (i8, ptr @record, i64 13), i32 4)
  call void @holds(ptr getelementptr (i8, ptr @record, i64 20), i32 1545756928)
  call void @holds(ptr getelementptr (i8, ptr @bits, i64 1), i32 133202113)
  call void @holds(ptr getelementptr (i8, ptr @wide, i64 13), i32 33554431)
  call void @holds(ptr @merged, i32 5)
  call void @holds(ptr @grouped, i32 6)
  %by_alias = call i32 @second_name()
  call void @"\22expect\22"(i32 %by_alias, i32 7)
  %distance = load volatile i32, ptr getelementptr (i8, ptr @relative, i64 4)
  %target = getelementptr i8, ptr @relative, i32 %distance
  %by_distance = call i32 %target()
  call void @"\22expect\22"(i32 %by_distance, i32 7)
  call void @holds(ptr @"x0", i32 8)
  call void @holds(ptr @"a b; c $, ü", i32 9)
  call void @holds(ptr @"0_1", i32 10)
  call void @holds(ptr @"0", i32 11)
  call void @holds(ptr @dynamic, i32 12)
  %initial = getelementptr i32, ptr @initial, i64 1
  call void @holds(ptr %initial, i32 13)
  call void @holds(ptr @order, i32 14)
  %chosen = call i32 @choose(i32 5)
  call void @"\22expect\22"(i32 %chosen, i32 15)
  %last = getelementptr i32, ptr @local, i64 4999
  store volatile i32 16, ptr %last
  call void @holds(ptr %last, i32 16)
  store volatile i32 17, ptr getelementptr (i8, ptr @zeros, i64 799996)
  call void @holds(ptr getelementptr (i8, ptr @zeros, i64 799996), i32 17)
  store volatile i32 18, ptr @tentative
  call void @holds(ptr @tentative, i32 18)
  %is_null = icmp eq ptr @absent, null
  %weak = select i1 %is_null, i32 19, i32 0
  call void @"\22expect\22"(i32 %weak, i32 19)
  ret i32 0
}
