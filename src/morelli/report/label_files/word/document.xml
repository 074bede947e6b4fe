<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
{% macro run(text, italic=false) %}<w:r>{% if italic %}<w:rPr><w:i/></w:rPr>{% endif %}<w:t xml:space="preserve">{{ text }}</w:t></w:r>{% endmacro %}
{% macro paragraph(style, text) %}<w:p><w:pPr><w:pStyle w:val="{{ style }}"/></w:pPr>{{ run(text) }}</w:p>{% endmacro %}
<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
<w:body>
{% for label in labels %}
  {% set stone = label.tombstone %}
  {% if stone.maker %}{{ paragraph("LabelMaker", stone.maker) }}{% endif %}
  <w:p><w:pPr><w:pStyle w:val="LabelTitle"/></w:pPr>{{ run(stone.title or label.name, italic=true) }}{% if stone.date %}{{ run(", " ~ stone.date) }}{% endif %}</w:p>
  {% for line in stone.details %}{{ paragraph("LabelDetails", line) }}{% endfor %}
  {% if label.draft_mark %}{{ paragraph("LabelDraft", label.draft_mark) }}{% endif %}
  {% for runs in label.paragraphs or [[]] %}
    <w:p><w:pPr><w:pStyle w:val="LabelText"/>{% if not loop.last %}<w:spacing w:after="0"/>{% endif %}</w:pPr>{% for words, italic in runs %}{{ run(words, italic) }}{% endfor %}</w:p>
  {% endfor %}
{% endfor %}
{{ paragraph("Heading1", "Sources") }}
{% for label in labels %}
  {{ paragraph("Heading2", label.heading) }}
  {% for sentence in label.sources %}
    {{ paragraph("SourceSentence", sentence.text) }}
    {% for remark in sentence.remarks %}{{ paragraph("SourcePlace", remark) }}{% endfor %}
  {% endfor %}
  {% for note in label.notes %}{{ paragraph("SourceNote", note) }}{% endfor %}
{% endfor %}
</w:body>
</w:document>
