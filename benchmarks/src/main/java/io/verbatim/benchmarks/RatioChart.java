package io.verbatim.benchmarks;

import java.io.StringWriter;
import java.math.BigDecimal;
import java.util.DoubleSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import javax.xml.stream.XMLOutputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamWriter;

/** Bars that grow from the peer's speed, on a logarithmic axis: twice as fast is as long as half as fast. */
final class RatioChart {
    private static final int WIDTH = 760;
    private static final int LEFT = 190;
    private static final int RIGHT = WIDTH - 80;
    private static final int TOP = 76;
    private static final int ROW = 17;
    private static final int GAP = 8;
    private static final String FASTER = "#0072b2";
    private static final String SLOWER = "#d55e00";
    private static final String INK = "#222222";

    /** Speeds are ours over the peer's, so more is always better. A target of 0 is none. */
    record Bar(String group, String label, double speed, double target) {
        Bar {
            if (!(speed > 0 && Double.isFinite(speed))) {
                throw new IllegalArgumentException("the ratio of " + label + " is not a positive number");
            }
        }
    }

    private final XMLStreamWriter svg;
    /** The axis's ends, as powers of two. */
    private final int lowest;
    private final int highest;

    private RatioChart(XMLStreamWriter svg, List<Bar> bars) {
        this.svg = svg;
        DoubleSummaryStatistics powers = bars.stream().flatMapToDouble(bar -> DoubleStream.of(bar.speed, bar.target))
                .filter(speed -> speed > 0).map(RatioChart::log2).summaryStatistics();
        lowest = (int) Math.floor(Math.min(-1, powers.getMin()));
        highest = (int) Math.ceil(Math.max(1, powers.getMax()));
    }

    static String draw(List<Bar> bars) throws XMLStreamException {
        StringWriter text = new StringWriter();
        new RatioChart(XMLOutputFactory.newDefaultFactory().createXMLStreamWriter(text), bars).drawGroups(
                bars.stream().collect(Collectors.groupingBy(Bar::group, LinkedHashMap::new, Collectors.toList())),
                bars.size());
        return text.toString();
    }

    private void drawGroups(Map<String, List<Bar>> groups, int bars) throws XMLStreamException {
        int bottom = TOP + bars * ROW + groups.size() * (ROW + GAP);
        int height = bottom + 26;
        open("svg", "xmlns", "http://www.w3.org/2000/svg", "width", WIDTH, "height", height, "viewBox",
                "0 0 " + WIDTH + " " + height, "font-family", "sans-serif", "font-size", 12, "fill", INK);
        box(0, 0, WIDTH, height, "#ffffff");
        text(12, 24, "Verbatim's speed over its peer's", "font-size", 16, "font-weight", "bold");
        text(12, 43, "Right of 1 is faster; for a time, it is the peer's over ours. A black mark is the target.");
        for (int power = lowest; power <= highest; power++) {
            double speed = Math.scalb(1.0, power);
            box(x(speed), TOP, 1, bottom - TOP, power == 0 ? "#777777" : "#dddddd");
            String tick = BigDecimal.valueOf(speed).stripTrailingZeros().toPlainString();
            text(x(speed), TOP - 6, tick, "text-anchor", "middle");
            text(x(speed), bottom + 16, tick, "text-anchor", "middle");
        }
        int y = TOP;
        for (Map.Entry<String, List<Bar>> group : groups.entrySet()) {
            text(12, y + ROW, group.getKey(), "font-weight", "bold");
            y += ROW + GAP;
            for (Bar bar : group.getValue()) {
                drawBar(bar, y);
                y += ROW;
            }
        }
        svg.writeEndDocument();
        svg.close();
    }

    private void drawBar(Bar bar, int y) throws XMLStreamException {
        int from = x(1);
        int to = x(bar.speed);
        text(24, y + 10, bar.label);
        box(Math.min(from, to), y, Math.max(1, Math.abs(to - from)), ROW - 5, bar.speed >= 1 ? FASTER : SLOWER);
        if (bar.target > 0) {
            box(x(bar.target) - 1, y - 1, 3, ROW - 3, INK);
        }
        text(WIDTH - 16, y + 10, String.format(Locale.ROOT, "%.2f", bar.speed), "text-anchor", "end");
    }

    private int x(double speed) {
        return (int) Math.round(LEFT + (RIGHT - LEFT) * (log2(speed) - lowest) / (highest - lowest));
    }

    private static double log2(double value) {
        return Math.log(value) / Math.log(2);
    }

    private void box(int x, int y, int width, int height, String colour) throws XMLStreamException {
        open("rect", "x", x, "y", y, "width", width, "height", height, "fill", colour);
        svg.writeEndElement();
        svg.writeCharacters("\n");
    }

    private void text(int x, int y, String content, Object... style) throws XMLStreamException {
        open("text", "x", x, "y", y);
        attributes(style);
        svg.writeCharacters(content);
        svg.writeEndElement();
        svg.writeCharacters("\n");
    }

    private void open(String element, Object... namesAndValues) throws XMLStreamException {
        svg.writeStartElement(element);
        attributes(namesAndValues);
    }

    private void attributes(Object... namesAndValues) throws XMLStreamException {
        for (int i = 0; i < namesAndValues.length; i += 2) {
            svg.writeAttribute(namesAndValues[i].toString(), namesAndValues[i + 1].toString());
        }
    }
}
