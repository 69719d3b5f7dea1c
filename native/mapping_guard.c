/* For Python alone: keeps the process alive when a mapped file is cut short under it, as `cp` does to each file that it
 * copies over. Touching such a page raises SIGBUS. The guard puts zeros there, which the kernel takes for damage, and
 * notes that the mapping is spoilt. Windows lets nobody shorten a mapped file, and needs none of this. */
#if defined(_WIN32)

static int guard_mapping(void *start, size_t size) { return -1; }
static int guard_was_needed(int guard) { return 0; }
static void guard_release(int guard) {}

#else

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum { GUARDS = 4096 }; /* three for each open library, which also takes more than that many file descriptors */

static struct {
    volatile uintptr_t start, size;
    volatile sig_atomic_t was_needed;
} guards[GUARDS];
static struct sigaction former_action;
static uintptr_t page_size;

static void on_bus_error(int number, siginfo_t *cause, void *context) {
    uintptr_t address = (uintptr_t)cause->si_addr;
    int guard;
    (void)context;
    for (guard = 0; guard < GUARDS; guard++) {
        void *page = (void *)(address & ~(page_size - 1));
        if (address - guards[guard].start >= guards[guard].size) continue;
        guards[guard].was_needed = 1;
        if (mmap(page, page_size, PROT_READ, MAP_PRIVATE | MAP_ANON | MAP_FIXED, -1, 0) != MAP_FAILED) return;
    }
    sigaction(number, &former_action, NULL); /* not ours */
    raise(number);
}

/* Return the guard's number, or -1 if none is left. */
static int guard_mapping(void *start, size_t size) {
    struct sigaction action, former;
    int guard;
    memset(&action, 0, sizeof action);
    action.sa_sigaction = on_bus_error;
    action.sa_flags = SA_SIGINFO;
    page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    if (!sigaction(SIGBUS, &action, &former) && former.sa_sigaction != on_bus_error) former_action = former;
    for (guard = 0; guard < GUARDS; guard++) {
        if (!__sync_bool_compare_and_swap(&guards[guard].start, 0, (uintptr_t)start)) continue;
        guards[guard].was_needed = 0;
        guards[guard].size = size;
        return guard;
    }
    return -1;
}

static int guard_was_needed(int guard) { return guard >= 0 && guards[guard].was_needed; }

static void guard_release(int guard) {
    if (guard < 0) return;
    guards[guard].size = 0;
    guards[guard].start = 0;
}

#endif
