; RUN: llc -mtriple=x86_64-linux < %s | FileCheck %s --check-prefixes=ALL,X64
; RUN: llc -mtriple=i686-linux -mattr=+sse2 < %s | FileCheck %s --check-prefixes=ALL,X86
define <4 x i32> @swap(<4 x i32> %v) nounwind {
  %s = shufflevector <4 x i32> %v, <4 x i32> poison, <4 x i32> <i32 1, i32 0, i32 3, i32 2>
  ret <4 x i32> %s
}

@counter = dso_local global double 0.0
define double @keep(double %x, ptr %p) nounwind {
  call void %p()
  %g = load double, ptr @counter
  %y = fadd double %x, %g
  %z = fmul double %y, 1.5
  ret double %z
}

define i32 @stress_last_line(i32 %a) nounwind {
  ret i32 7
}
