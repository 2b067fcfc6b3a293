"""Running the program with a fault at its Nth call. tests/faults/fault.h describes the plans."""

ALLOCATIONS = "malloc,calloc,realloc,posix_memalign,strdup,mmap,mremap"
WRITES = "write,pwrite,writev"
FILE_CALLS = WRITES + ",fdatasync,fsync,ftruncate,fallocate,renameat,mkdir"


def fault(accrete, calls, at, action, mark, lasting=False):
    """The environment for one plan. The file `mark` exists afterwards if the call was reached."""
    library = accrete.path.with_name("libfaults.so")
    assert library.is_file(), f"{library} is missing: build with ACCRETE_TESTS on"
    mark.unlink(missing_ok=True)
    plan = {"FAULT_CALLS": calls, "FAULT_AT": at, "FAULT_ACTION": action, "FAULT_MARK": mark}
    return {"LD_PRELOAD": library} | plan | ({"FAULT_LASTING": 1} if lasting else {})
