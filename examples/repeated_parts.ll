; Repeated parts cost once: all four registers of this splat are the same, so `riffle cost` charges one `dup`.

target triple = "aarch64-unknown-linux-gnu"

define void @fill(<16 x i32> %a, ptr %out) {
  %splat = shufflevector <16 x i32> %a, <16 x i32> poison, <16 x i32> zeroinitializer
  store <16 x i32> %splat, ptr %out
  ret void
}
