% A lexicon to load after `wugbench explain --format prolog` of an spa-lgg model. The three words
% end alike, and past/2 inflects only the verb.
:- multifile word_class/2.

word_class([p, l, 'I', p], verb).       % plip, an invented verb
word_class([l, 'I', p], noun).          % lip
word_class([d, i, p], adjective).       % deep

example([p, l, 'I', p]).
example([l, 'I', p]).
example([d, i, p]).
