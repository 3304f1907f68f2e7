package io.verbatim.benchmarks;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The rows of {@code benchmarks/compare peers}. A new one needs two {@link Contender}s and a line here. */
final class Comparisons {
    private static final int SMALL = 8;
    private static final int LARGE = 64 << 10;
    private static final double NO_TARGET = 0;

    /** A test of {@code verbatim perf}, and its like in {@code ucx_perftest}. */
    private record Work(String name, String test, String ucxTest, int size, Metric metric) {
    }

    private static final Work WRITE_RATE = new Work("write-rate", "write-bw", "ucp_put_bw", SMALL, Metric.RATE);
    private static final Work WRITE_BANDWIDTH = new Work("write-bw", "write-bw", "ucp_put_bw", LARGE, Metric.BANDWIDTH);
    private static final List<Work> WORKS = List.of(
            new Work("send-lat", "send-lat", "tag_lat", SMALL, Metric.LATENCY),
            new Work("write-lat", "write-lat", "ucp_put_lat", SMALL, Metric.LATENCY),
            new Work("send-rate", "send-bw", "tag_bw", SMALL, Metric.RATE),
            WRITE_RATE,
            new Work("send-bw", "send-bw", "tag_bw", LARGE, Metric.BANDWIDTH),
            WRITE_BANDWIDTH);

    private final Path project;

    Comparisons(Path project) {
        this.project = project;
    }

    List<Comparison> all() {
        List<Comparison> rows = new ArrayList<>();
        Map<String, String> sharedMemory = Map.of("UCX_TLS", "sm,self");
        Map<String, String> tcp = Map.of("UCX_TLS", "tcp", "UCX_NET_DEVICES", "lo");
        WORKS.forEach(work -> rows.add(againstUcx("local", work, 1, "--memory=allocated", "UCX sm", sharedMemory)));
        WORKS.forEach(work -> rows
                .add(againstUcx("local-registered", work, NO_TARGET, "--memory=registered", "UCX sm", sharedMemory)));
        WORKS.stream().filter(work -> work.metric != Metric.RATE)
                .forEach(work -> rows.add(againstUcx("iwarp", work, 1, "--set=link=iwarp", "UCX tcp", tcp)));
        rows.add(new Comparison("roce/write-bw", Metric.BANDWIDTH, 0.7,
                perf(WRITE_BANDWIDTH, "--provider=sim", "--set=link=roce"), "bare UDP", new BareUdp()));
        for (String vendor : List.of("mlx4", "mlx5", "hns", "qed")) {
            rows.add(new Comparison("emulated/" + vendor + "/write-rate", Metric.RATE, 0.3,
                    perf(WRITE_RATE, "--provider=" + vendor, "--backend=emulated", "--idle-server"), "sim",
                    perf(WRITE_RATE, "--provider=sim", "--idle-server")));
        }
        rows.add(againstEpoll("netty/round-trip", NettyTransport.LOCAL, Metric.LATENCY, 0.5));
        rows.add(againstEpoll("netty/throughput", NettyTransport.LOCAL, Metric.BANDWIDTH, 1.5));
        rows.add(againstEpoll("netty-no-spin/round-trip", NettyTransport.LOCAL_WITHOUT_SPIN, Metric.LATENCY,
                NO_TARGET));
        return rows;
    }

    private static Comparison againstEpoll(String name, NettyTransport ours, Metric metric, double target) {
        return new Comparison(name, metric, target, NettyProgram.contender(ours, metric), "epoll",
                NettyProgram.contender(NettyTransport.EPOLL, metric));
    }

    private Comparison againstUcx(String group, Work work, double target, String flag, String peerName,
            Map<String, String> transport) {
        return new Comparison(group + "/" + work.name, work.metric, target, perf(work, "--provider=sim", flag),
                peerName, new UcxPerftest(project, transport, work.ucxTest, work.size, work.metric));
    }

    private Contender perf(Work work, String... flags) {
        List<String> command = new ArrayList<>(List.of(project.resolve("verbatim").toString(), "perf", work.test,
                "--size=" + work.size, "--duration=" + Contender.SECONDS, "--paced", "--json"));
        command.addAll(List.of(flags));
        return new PacedProgram(command, work.metric);
    }
}
