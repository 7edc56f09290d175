; What LLVM 14 and llvmlite write is read, and printed as LLVM 22 reads it.
; riffle opt -S
; call: first_field([5, 6]) -> 6
; call: copy(i8[0; 4], i8[1, 2, 3, 4]) -> void, %0 = [1, 2, 3, 0]
; call: constants() -> 10
; call: count() -> 8

%"struct.node" = type { %"struct.node"*, [2 x %"struct.node"]*, void (%"struct.node")* }
%pair = type { i32, i32 }

@list = internal global %"struct.node" zeroinitializer
@table = internal constant [2 x %pair] [%pair { i32 1, i32 2 }, %pair { i32 7, i32 9 }]
@inner = constant i8* bitcast (i32* getelementptr inbounds ([2 x %pair], [2 x %pair]* @table, i64 0, inrange i64 1, i32 1) to i8*)
@counter = internal thread_local global i32 7
@shared = common global double 0.0

define i32 @"first_field"(i32* nocapture readonly %".1") #0
{
"entry":
  %".3" = bitcast i32* %".1" to %pair*
  %".4" = getelementptr %pair, %pair* %".3", i32 0, i32 1
  %".5" = load i32, i32* %".4", !unknown !0
  ret i32 %".5"
}

define void @copy(i8*, i8*) {
  %3 = alloca [4 x i8]
  %4 = getelementptr inbounds [4 x i8], [4 x i8]* %3, i64 0, i64 0
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %4)
  call void @llvm.dbg.value(metadata i8* %0, metadata !0, metadata !DIExpression())
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* align 1 %4, i8* align 1 %1, i64 4, i1 false)
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* %0, i8* %4, i64 3, i1 false)
  ret void
}

define i32 @constants() {
  %nine = load i32, i32* getelementptr ([2 x %pair], [2 x %pair]* @table, i64 0, i64 1, i32 1)
  %sum = add i32 %nine, zext (i1 icmp ne (%"struct.node"* @list, %"struct.node"* null) to i32)
  ret i32 %sum
}

define i32 @count() {
  %old = load i32, i32* @counter
  %new = add i32 %old, 1
  store i32 %new, i32* @counter
  ret i32 %new
}

declare void @llvm.lifetime.start.p0i8(i64 immarg, i8* nocapture) argmemonly
declare void @llvm.memcpy.p0i8.p0i8.i64(i8*, i8*, i64, i1)
declare void @llvm.dbg.value(metadata, metadata, metadata)

attributes #0 = { argmemonly readonly nounwind "target-features" }

!0 = !{ !"anything", i32 1 }
