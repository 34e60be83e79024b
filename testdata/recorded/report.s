# RUN: llvm-mca -mtriple=x86_64 -mcpu=btver2 -iterations=1 -resource-pressure=false < %s | FileCheck %s --check-prefixes=ALL,JAGUAR
# RUN: llvm-mca -mtriple=x86_64 -mcpu=atom -iterations=1 -resource-pressure=true < %s | FileCheck %s --check-prefixes=ALL,ATOM


	imull %eax, %ebx
