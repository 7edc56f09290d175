; `lrint` gives 64 bits. Lanes of 32 do where it is clamped, and otherwise its low bits wrap as the source's do.
; riffle compile --cpu neoverse-n1 -o -
; expect: clamped:
; expect: .4s
; expect: sqxtn
; expect: wrapped:
; expect: fcvtl
; expect: clamped_first:
; expect: fcvtzs v
; expect: .4s
; call: clamped_first([0; 8], [0.5, 1.5, -2.5, 3e9, -3e9, 999.5, 7.0, -0.75], 8) -> void, %0 = [0, 2, -2, 1000, -1000, 1000, 7, -1]
; call: clamped([0, 0, 0, 0, 0, 0, 0, 0], [0.5, 1.5, -2.5, 3e9, -3e9, 32767.5, 7.0, -0.75], 8) -> void, %0 = [0, 2, -2, 32767, -32768, 32767, 7, -1]
; call: wrapped([0, 0, 0, 0, 0, 0, 0, 0], [0.5, 1.5, -2.5, 3e9, -3e9, 2147483648.0, 6442450944.0, -0.75], 8) -> void, %0 = [0, 2, -2, -1294967296, 1294967296, -2147483648, -2147483648, -1]

target triple = "aarch64-linux-gnu"

define void @clamped(ptr noalias %out, ptr %in, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds float, ptr %in, i64 %i
  %x = load float, ptr %x.at
  %long = call i64 @llvm.lrint.i64.f32(float %x)
  %raised = call i64 @llvm.smax.i64(i64 %long, i64 -32768)
  %sample = call i64 @llvm.smin.i64(i64 %raised, i64 32767)
  %short = trunc i64 %sample to i16
  %to = getelementptr inbounds i16, ptr %out, i64 %i
  store i16 %short, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @wrapped(ptr noalias %out, ptr %in, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds float, ptr %in, i64 %i
  %x = load float, ptr %x.at
  %long = call i64 @llvm.lrint.i64.f32(float %x)
  %word = trunc i64 %long to i32
  %to = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %word, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @clamped_first(ptr noalias %out, ptr %in, i64 %n) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds float, ptr %in, i64 %i
  %x = load float, ptr %from
  %is_high = fcmp ogt float %x, 1000.0
  %capped = select i1 %is_high, float 1000.0, float %x
  %is_low = fcmp olt float %x, -1000.0
  %bounded = select i1 %is_low, float -1000.0, float %capped
  %long = call i64 @llvm.lrint.i64.f32(float %bounded)
  %word = trunc i64 %long to i32
  %to = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %word, ptr %to
  %next = add nuw nsw i64 %i, 1
  %again = icmp slt i64 %next, %n
  br i1 %again, label %loop, label %done

done:
  ret void
}
