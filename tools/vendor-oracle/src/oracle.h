/* Declarations shared by every part of the vendor oracle. */
#ifndef ORACLE_H
#define ORACLE_H

#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if !defined(__x86_64__) || !defined(__linux__)
#error "register stores are recorded with the x86-64 trap flag on Linux"
#endif

#define PAGE 4096
#define MAX_QUEUES 64
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(n) __attribute__((format(printf, n, n + 1)))

/* Numbers the stand-in kernel hands out. The bytes differ so that a swap or a shift shows. */
#define PD_NUMBER 0x17
#define FIRST_CQ_NUMBER 0x0a81
#define FIRST_QP_NUMBER 0x01c2b3
#define FIRST_SRQ_NUMBER 0x0e91
#define FIRST_WINDOW_KEY 0x5a6b00
#define NEIGHBOUR_MAC "\x02\xa1\xa2\xa3\xa4\xa5"

/* The stand-in kernel's view of a completion queue. */
struct cq {
	unsigned id, number;
	uint8_t *ring;
	uint32_t count, stride;
	uint32_t produced;	/* entries written so far */
	uint64_t user_handle;
	int event_fd;
};

/* The stand-in kernel's view of a shared receive queue. */
struct srq {
	unsigned id, number;
	struct ibv_srq_attr cap;	/* what the driver asked for; a vendor may change it for the reply */
	uint8_t *ring;			/* where the device finds the next receive */
	uint32_t count, stride, next;
};

/* The stand-in kernel's view of a queue pair. */
struct qp {
	unsigned id, number;
	bool datagram;
	struct ibv_qp_cap cap;	/* what the driver asked for; a vendor may change it for the reply */
	struct cq *send_cq, *recv_cq;
	struct srq *srq;
	uint8_t *sq;
	uint32_t sq_count;
	uint64_t cookie;	/* what a CQE must carry for the driver to find this QP */
	uint32_t retired;	/* send queue position up to which completions were written */
	uint32_t received;	/* receives completed so far */
};

/* What the device has to say about one request. */
struct report {
	bool receive, grh;
	bool scatter;			/* the payload is inside the entry, where the device can do that */
	enum ibv_wr_opcode opcode;	/* of a receive: what the peer posted */
	enum ibv_wc_status status;
	uint64_t position;		/* in the send or receive queue, or what take_shared returned */
	uint32_t bytes, value;		/* the value is the immediate, or the invalidated key */
	uint32_t vendor_err, src, slid, sl, path_bits;
};

/* A value of the device that the command line may replace. */
struct knob {
	const char *name;
	uint64_t value;
	const char *variable;	/* set when the value is an environment variable of the driver */
};

/*
 * The vendor half of the stand-in kernel. Each `request` is the vendor-private part of a command
 * and each `reply` the zeroed vendor-private part of its response.
 */
struct vendor {
	void (*get_context)(const void *request, void *reply);
	void (*create_cq)(struct cq *cq, uint32_t depth, const void *request, void *reply);
	void (*create_qp)(struct qp *qp, const void *request, void *reply);
	void (*create_ah)(void *reply);					/* optional */
	void (*create_srq)(struct srq *srq, const void *request, void *reply);
	/* Consumes the next shared receive as the device would; returns what its entry must carry. */
	uint64_t (*take_shared)(struct srq *srq);
	/* Encodes a report into a zeroed entry of `size` bytes. */
	void (*encode_cqe)(uint8_t *entry, size_t size, bool odd_lap, const struct qp *qp,
			   const struct report *report);
	/* Send queue positions taken by the request posted at `position`; one when absent. */
	uint32_t (*span)(const struct qp *qp, uint32_t position);
	/* Optional: does what the stock driver omits after a reset, and what ours must do itself. */
	void (*after_reset)(const struct qp *qp);
	bool has_uc, has_ud, has_windows;
	const char *single_thread_variable;				/* optional */
};

struct device {
	const char *name;
	const struct vendor *vendor;
	uint16_t pci_vendor, pci_device;
	unsigned abi_version;
	bool iwarp;
	struct knob knobs[12];
};

extern const struct vendor mlx4, mlx5, hns, qedr;

/* devices.c */
extern struct device *device;
void choose_device(const char *name, char **settings);
uint64_t knob(const char *name);

/* sysfs.c */
void build_sysfs(void);

/* interpose.c */
void offer_page(uint64_t offset, bool registers, const char *name, ...) PRINTF_LIKE(3);

/* uverbs.c */
/* Copies of a command and its response, padded so that any version of a vendor struct fits. */
struct exchange {
	_Alignas(8) uint8_t request[512], reply[512];
	size_t request_length, reply_length;
};
#define EXTENDED(command) (IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_##command)
extern struct cq cqs[MAX_QUEUES];
extern struct qp qps[MAX_QUEUES];
int uverbs_command(const void *message, size_t length);
void give(const char *field, uint64_t value);
#define GIVE(reply, field, value) give(#field, (reply)->field = (value))

/* bridge.c */
extern bool bridging;
void open_bridge(const char *path);
void *take_bridged_memory(size_t size);
bool forward_command(uint32_t command, struct exchange *x);
bool ask_for_page(uint64_t offset, size_t length);
void ask_for_neighbour(uint8_t mac[ETHERNET_LL_SIZE]);

/* adapter.c */
uint8_t *next_cqe(struct cq *cq);
void write_cqe(struct qp *qp, const struct report *report);
uint8_t syndrome(enum ibv_wc_status status);
uint8_t mellanox_opcode(const struct report *report);
uint64_t follow_free_list(struct srq *srq);
void write_payload(uint8_t *to, size_t length);

/* trace.c */
extern bool quiet;
void trace(const char *format, ...) PRINTF_LIKE(1);
void trace_hex(const void *bytes, size_t length);
void trace_alias(uint64_t value, const char *name, ...) PRINTF_LIKE(2);
void forget_aliases(const char *prefix);
_Noreturn void fail(const char *format, ...) PRINTF_LIKE(1);

/* watch.c */
struct region {
	char name[32];
	uint8_t *base, *seen;
	size_t size;
	bool registers;
};
extern unsigned grain;
void start_watching(void);
void watch_ring(uint64_t address, uint32_t count, uint32_t stride, const char *name, ...) PRINTF_LIKE(4);
void watch_memory(uint64_t address, size_t size, const char *name, ...) PRINTF_LIKE(3);
void watch_registers(void *base, size_t size, const char *name);
void stop_watching(const char *kind, unsigned id);
struct region *find_region(const char *name);
void trace_range(const char *verb, const struct region *region, size_t from, size_t to);
void report_changes(void);
void forget_changes(void);
void set_quiet(bool on);

/* words.c: the words of one scenario command; each is consumed by whoever understands it. */
struct words {
	char *word[512];
	unsigned count;
};
struct words split_words(char *text);
char *take_first(struct words *words);
char *take_value(struct words *words, const char *key);
bool has_value(const struct words *words, const char *key);
bool take_flag(struct words *words, const char *flag);
uint64_t take_number(struct words *words, const char *key, uint64_t fallback);
uint64_t parse_number(const char *text);
size_t parse_bytes(const char *word, uint8_t *bytes, size_t at, size_t size);
size_t parse_name(const char *name, const char *const *names, size_t count, const char *kind);
void expect_end(const struct words *words);

/* setup.c: ordinary verbs calls used by both scenarios and the benchmark. */
struct ibv_context *open_device(void);
struct ibv_ah_attr default_path(void);
int move_qp(struct ibv_qp *qp, enum ibv_qp_state state, const struct ibv_ah_attr *path);

/* objects.c: the scenario's verbs objects, numbered in order of creation. */
struct table {
	const char *kind;
	void *item[MAX_QUEUES];
	unsigned count;
};
extern struct table cq_table, qp_table, srq_table, ah_table, mr_table, mw_table;
extern bool uses_wr_api[MAX_QUEUES];
void open_domain(void);
void *pick(struct table *table, struct words *words);
void report_rc(int rc);
typedef void command(struct words *words);
command do_cq, do_qp, do_srq, do_ah, do_mr, do_mw, do_state, do_destroy;

/* completions.c */
command do_arm, do_event, do_cqe, do_complete, do_deliver, do_poll;

/* post.c */
#define DATA_ADDRESS 0x10000000
#define DATA_SIZE 0x10000
enum ibv_wr_opcode parse_opcode(const char *name);
command do_send, do_recv;

/* scenario.c, bench.c */
void run_scenario(void);
void run_bench(void);
void run_bench_in_turns(void);

static inline uint32_t round_up_to_power_of_two(uint32_t n)
{
	return n <= 1 ? 1 : 1u << (32 - __builtin_clz(n - 1));
}

#endif
